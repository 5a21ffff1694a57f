"""ROS 2 topics, through Cyclone DDS. It speaks ROS 2's wire protocol, so no ROS installation is needed."""

import os
import time
from collections.abc import Collection
from typing import Any

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import DDSException, InstanceState, ReadCondition, SampleState, ViewState, WaitSet
from cyclonedds.domain import DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from linepatrol.errors import UsageError
from linepatrol.media.live import ros2_types
from linepatrol.media.live.topics import FINDINGS_TOPIC, RosSource

_PREFIX = "rt"  # Of the DDS topics that are ROS topics.
_DISCOVERY_S = 1.5
_MOST_TOPICS = 4096


class Ros2(RosSource):
    def __init__(self, name: str, wanted: Collection[str]) -> None:
        super().__init__(name, wanted)
        try:
            self._participant = DomainParticipant(int(os.environ.get("ROS_DOMAIN_ID") or 0))
        except (DDSException, ValueError) as error:
            raise UsageError(
                f"cannot join the ROS 2 domain; check ROS_DOMAIN_ID and CYCLONEDDS_URI ({error})"
            ) from error
        self._publications = BuiltinDataReader(self._participant, BuiltinTopicDcpsPublication)
        findings = Topic(self._participant, _PREFIX + FINDINGS_TOPIC, ros2_types.String)
        self._writer = DataWriter(self._participant, findings, Qos(Policy.History.KeepLast(10)))
        self._waiting, self._readers, self._offers = WaitSet(self._participant), dict[str, Any](), dict[str, Any]()

    def _types(self) -> dict[str, str]:
        time.sleep(_DISCOVERY_S)
        self._offers = {
            offer.topic_name.removeprefix(_PREFIX): offer
            for offer in self._publications.read(_MOST_TOPICS)
            if (offer.topic_name or "").startswith(f"{_PREFIX}/") and offer.participant_key != self._participant.guid
        }
        return {topic: offer.type_name.rpartition("::")[2].removesuffix("_") for topic, offer in self._offers.items()}

    def _subscribe(self, topic: str, kind: str) -> None:
        # As reliable as the publisher: one lost packet of the thousands in an image would lose it all.
        reliability = self._offers[topic].qos[Policy.Reliability] or Policy.Reliability.BestEffort
        # ROS 2's middlewares differ in how they spell a message's members.
        by_shape = Policy.TypeConsistency.AllowTypeCoercion(ignore_member_names=True)
        own = Topic(self._participant, _PREFIX + topic, getattr(ros2_types, kind))
        reader = DataReader(self._participant, own, Qos(reliability, by_shape, Policy.History.KeepLast(2)))
        self._waiting.attach(ReadCondition(reader, SampleState.Any | ViewState.Any | InstanceState.Any))
        self._readers[topic] = reader

    def _received(self, wait_s: float) -> list[tuple[str, Any]]:
        self._waiting.wait(round(wait_s * 1e9))
        return [
            (topic, message)
            for topic, reader in reversed(self._readers.items())
            for message in reader.take(2)
            if message.sample_info.valid_data
        ]

    def publish(self, text: str) -> None:
        self._writer.write(ros2_types.String(text))
