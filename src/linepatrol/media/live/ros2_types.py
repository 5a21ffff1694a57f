"""ROS 2's messages as DDS knows them."""

from dataclasses import dataclass
from typing import Any

from cyclonedds.idl import IdlStruct, make_idl_struct, types


@dataclass
class Time(IdlStruct, typename="builtin_interfaces::msg::dds_::Time_"):
    sec: types.int32
    nanosec: types.uint32


@dataclass
class Header(IdlStruct, typename="std_msgs::msg::dds_::Header_"):
    stamp: Time
    frame_id: str


@dataclass
class String(IdlStruct, typename="std_msgs::msg::dds_::String_"):
    data: str


def _with_data(name: str, **fields: Any) -> Any:
    """Cyclone can describe a sequence of bytes only as one of numbers, which it would read into a list of millions."""
    described, read = (
        make_idl_struct(name, f"sensor_msgs::msg::dds_::{name}_", {"header": Header, **fields, "data": data})
        for data in (types.sequence[types.uint8], bytes)  # type: ignore[misc]
    )
    described.deserialize = read.deserialize  # type: ignore[method-assign]
    return described


Image = _with_data(
    "Image", height=types.uint32, width=types.uint32, encoding=str, is_bigendian=types.uint8, step=types.uint32
)
CompressedImage = _with_data("CompressedImage", format=str)


@dataclass
class NavSatStatus(IdlStruct, typename="sensor_msgs::msg::dds_::NavSatStatus_"):
    status: types.int8
    service: types.uint16


@dataclass
class NavSatFix(IdlStruct, typename="sensor_msgs::msg::dds_::NavSatFix_"):
    header: Header
    status: NavSatStatus
    latitude: types.float64
    longitude: types.float64
    altitude: types.float64
    position_covariance: types.array[types.float64, 9]  # type: ignore[type-arg, valid-type]
    position_covariance_type: types.uint8
