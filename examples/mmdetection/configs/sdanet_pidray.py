"""SDANet on PIDray (Wang et al.): Cascade Mask R-CNN with ResNet-101, and attention after its FPN."""

_base_ = ["mmdet::cascade_rcnn/cascade-mask-rcnn_r101_fpn_1x_coco.py"]

model = _base_.model
model.neck = [model.neck, dict(type="sdanet.SDANet", levels=5, channels=256)]
for head in [*model.roi_head.bbox_head, model.roi_head.mask_head]:
    head.num_classes = 12

train_pipeline = _base_.train_pipeline
test_pipeline = _base_.test_pipeline
for step in train_pipeline + test_pipeline:
    if step.type == "Resize":
        step.scale = (500, 500)
del head, step

data_root = "data/pidray/"
classes = ["Baton", "Pliers", "Hammer", "Powerbank", "Scissors", "Wrench"]
classes += ["Gun", "Bullet", "Sprayer", "HandCuffs", "Knife", "Lighter"]
metainfo = dict(classes=classes)
train_dataloader = dict(
    # SDANet normalises over the batch, which a last batch of one image would not allow.
    batch_sampler=dict(drop_last=True),
    dataset=dict(
        data_root=data_root,
        metainfo=metainfo,
        ann_file="annotations/xray_train.json",
        data_prefix=dict(img="train/"),
        pipeline=train_pipeline,
    ),
)
val_dataloader = test_dataloader = dict(
    dataset=dict(
        data_root=data_root,
        metainfo=metainfo,
        ann_file="annotations/xray_test_easy.json",
        data_prefix=dict(img="easy/"),
        pipeline=test_pipeline,
    )
)
val_evaluator = test_evaluator = dict(ann_file=data_root + "annotations/xray_test_easy.json")
