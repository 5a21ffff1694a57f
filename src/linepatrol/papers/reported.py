"""The figures that the papers print, measured on photos of their own that are not public."""

A_DETECTION = (0.87, 0.89, 0.85)
"""mAP, precision, recall."""
A_SEGMENTATION = (0.8743, 0.8714, 0.9366, 0.89, 0.9977)
"""The damage's Dice and precision; mean Dice, mIoU, pixel accuracy."""
A_TABLE_1 = {"YOLOv5s alone": "0.89, 0.85, 0.05", "U-Net alone": "0.87, 0.87, 0.12", "Cascade": "0.91, 0.89, 0.08"}

B_TABLE_1: dict[str, str | None] = {
    "ssd": "0.965, 0.919, 0.874, 35",
    "yolov3": "0.943, 0.912, 0.875, 156",
    "yolov5s": "0.962, 0.920, 0.857, 246",
    "yolov8": "0.983, 0.916, 0.839, 258",
    "yolo11": "0.980, 0.935, 0.850, 195",
    "faster-rcnn-plain": "0.975, 0.937, 0.878, 272",
    "faster-rcnn": "0.999, 0.953, 0.886, 288",
}
B_TABLE_2: dict[str, str | None] = {
    "deeplabv3": "0.822, 0.908, 0.901",
    "unet-plain": "0.874, 0.912, 0.944",
    "unet-resnet18": "0.858, 0.925, 0.922",
    "unet-resnet34": "0.868, 0.931, 0.927",
    "unet-resnet50": "0.897, 0.940, 0.946",
}
B_TABLE_3 = {
    "1.1": "0.95, 0.65, 0.77",
    "1.2": "0.94, 0.75, 0.83",
    "1.3": "0.93, 0.92, 0.92",
    "1.4": "0.89, 0.93, 0.91",
    "1.5": "0.80, 0.95, 0.87",
    "1.6": "0.74, 0.97, 0.84",
    "1.7": "0.71, 0.97, 0.82",
}
B_GAP_F1 = 0.9244
