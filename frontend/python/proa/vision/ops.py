"""Detection heads and what follows them. A box is [left, top, right, bottom]."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from proa import _missing
from proa._C import Tensor, ops
from proa.nn import BatchNorm2D, Conv2D, Layer, ReLU, Sequential
from proa.nn._param_attr import ParamAttrLike
from proa.nn.functional._windows import Padding, Sizes, each_axis
from proa.nn.initializer import Normal
from proa.nn.layer._function import FunctionLayer
from proa.nn.layer.layers import BuiltinLayer
from proa.tensor._arguments import listed, plain
from proa.tensor._generated import argsort
from proa.vision._image_files import decode_jpeg, read_file

__all__ = [
    "ConvNormActivation", "DeformConv2D", "PSRoIPool", "RoIAlign", "RoIPool", "box_coder",
    "decode_jpeg", "deform_conv2d", "distribute_fpn_proposals", "generate_proposals", "matrix_nms",
    "nms", "prior_box", "psroi_pool", "read_file", "roi_align", "roi_pool", "yolo_box", "yolo_loss",
]  # fmt: skip


def _floats(values: Any) -> list[float]:
    values = plain(values)
    return [float(value) for value in (values if isinstance(values, Sequence) else [values])]


def _check_one_for_each(boxes: Tensor, values: Tensor | None, name: str) -> None:
    if values is None:
        return
    counts = {*boxes.shape[:1], *values.shape[:1]} - {-1}
    if values.ndim != 1 or len(counts) > 1:
        raise ValueError(
            f"nms: {name} has shape {values.shape}, but must have one number for each of the "
            f"boxes, of shape {boxes.shape}"
        )


def _nms_by_category(
    boxes: Tensor, threshold: float, category_idxs: Tensor, categories: list[int]
) -> Tensor:
    kept = [ops.full(shape=[0], value=0, dtype="int64")]
    for category in set(categories):
        members = ops.squeeze(ops.nonzero(category_idxs == category), [1])
        survivors = ops.nms(ops.gather(boxes, members, 0), threshold=threshold)
        kept.append(ops.gather(members, survivors, 0))
    return ops.argsort(ops.concat(kept, 0))


def nms(
    boxes: Tensor,
    iou_threshold: float = 0.3,
    scores: Tensor | None = None,
    category_idxs: Tensor | None = None,
    categories: Sequence[int] | None = None,
    top_k: int | None = None,
) -> Tensor:
    """The indices of the `top_k` best boxes that no better survivor overlaps too much, best first.

    Without scores, earlier boxes are better. With `category_idxs`, only boxes of one category
    compete, and those that are not of `categories` are dropped. Unlike Paddle, this honours each
    argument whether or not the others are given.
    """
    if (category_idxs is None) != (categories is None):
        raise ValueError("nms needs both category_idxs and categories, or neither")
    if top_k is not None and operator.index(top_k) < 0:
        raise ValueError(f"nms: top_k must not be negative, but is {top_k}")
    _check_one_for_each(boxes, scores, "scores")
    _check_one_for_each(boxes, category_idxs, "category_idxs")
    order = None if scores is None else argsort(scores, descending=True, stable=True)

    def ranked(values: Tensor) -> Tensor:
        return values if order is None else ops.gather(values, order, 0)

    if category_idxs is None:
        kept = ops.nms(ranked(boxes), threshold=iou_threshold)
    else:
        kept = _nms_by_category(
            ranked(boxes), iou_threshold, ranked(category_idxs), listed(categories)
        )
    if top_k is not None:
        kept = ops.slice(kept, [0], [operator.index(top_k)], axes=[0], infer_flags=[1])
    return kept if order is None else ops.gather(order, kept, 0)


def matrix_nms(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
    return_index: bool = False,
    return_rois_num: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """Rows of a class, a score and a box, where overlaps with better boxes have lowered the scores.

    Then come each image's count of rows, and each row's index in `bboxes`, or None if unwanted.
    """
    out, index, rois_num = ops.matrix_nms.all(
        bboxes,
        scores,
        score_threshold=score_threshold,
        nms_top_k=nms_top_k,
        keep_top_k=keep_top_k,
        post_threshold=post_threshold,
        use_gaussian=use_gaussian,
        gaussian_sigma=gaussian_sigma,
        background_label=background_label,
        normalized=normalized,
    )
    return out, rois_num if return_rois_num else None, index if return_index else None


def generate_proposals(
    scores: Tensor,
    bbox_deltas: Tensor,
    img_size: Tensor,
    anchors: Tensor,
    variances: Tensor,
    pre_nms_top_n: int = 6000,
    post_nms_top_n: int = 1000,
    nms_thresh: float = 0.5,
    min_size: float = 0.1,
    eta: float = 1.0,
    pixel_offset: bool = False,
    return_rois_num: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The boxes of a region proposal network, their scores, and perhaps each image's count."""
    rois, probabilities, rois_num = ops.generate_proposals.all(
        scores,
        bbox_deltas,
        img_size,
        anchors,
        variances,
        pre_nms_top_n=pre_nms_top_n,
        post_nms_top_n=post_nms_top_n,
        nms_thresh=nms_thresh,
        min_size=min_size,
        eta=eta,
        pixel_offset=pixel_offset,
    )
    return rois, probabilities, rois_num if return_rois_num else None


def distribute_fpn_proposals(
    fpn_rois: Tensor,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool = False,
    rois_num: Tensor | None = None,
    name: str | None = None,
) -> tuple[list[Tensor], Tensor, list[Tensor] | None]:
    """The boxes of each level of a feature pyramid, and each box's row in the concat of those.

    With `rois_num`, which counts each image's boxes, those counts follow for each level.
    """
    levels, counts, restore_index = ops.distribute_fpn_proposals.all(
        fpn_rois,
        rois_num,
        min_level=min_level,
        max_level=max_level,
        refer_level=refer_level,
        refer_scale=refer_scale,
        pixel_offset=pixel_offset,
    )
    return levels, restore_index, None if rois_num is None else counts


def roi_align(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = True,
    name: str | None = None,
) -> Tensor:
    """The mean of samples in each bin of each box. `boxes_num` counts each image's boxes."""
    height, width = each_axis(output_size, 2, "output_size")
    return ops.roi_align(
        x,
        boxes,
        boxes_num,
        pooled_height=height,
        pooled_width=width,
        spatial_scale=spatial_scale,
        sampling_ratio=sampling_ratio,
        aligned=aligned,
    )


def roi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The greatest pixel in each bin of each box. `boxes_num` counts each image's boxes."""
    height, width = each_axis(output_size, 2, "output_size")
    return ops.roi_pool(
        x, boxes, boxes_num, pooled_height=height, pooled_width=width, spatial_scale=spatial_scale
    )


def psroi_pool(
    x: Tensor,
    boxes: Tensor,
    boxes_num: Tensor,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    name: str | None = None,
) -> Tensor:
    """The mean of each bin of each box, in which each bin reads channels of its own. So x has as
    many times the result's channels as there are bins."""
    height, width = each_axis(output_size, 2, "output_size")
    if x.ndim != 4 or min(height, width) < 1:
        raise ValueError(f"psroi_pool cannot cut images of shape {x.shape} into {output_size} bins")
    if not (boxes_num._is_traced or boxes._is_traced) and int(boxes_num.sum()) != len(boxes):
        raise ValueError(f"psroi_pool: boxes_num must add up to the {len(boxes)} boxes")
    bins: dict[str, Any] = {"pooled_height": height, "pooled_width": width}
    channels = x.shape[1] // (height * width)
    return ops.psroi_pool(
        x, boxes, boxes_num, output_channels=channels, spatial_scale=spatial_scale, **bins
    )


def yolo_loss(
    x: Tensor,
    gt_box: Tensor,
    gt_label: Tensor,
    anchors: Sequence[int],
    anchor_mask: Sequence[int],
    class_num: int,
    ignore_thresh: float,
    downsample_ratio: int,
    gt_score: Tensor | None = None,
    use_label_smooth: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
) -> Tensor:
    """YOLOv3's loss for each image, of a head that has the anchors in `anchor_mask`. `gt_box` has
    the centres and sizes of the true boxes, as shares of the image, and zeros as padding."""
    return ops.yolo_loss(
        x,
        gt_box.detach(),
        gt_label,
        None if gt_score is None else gt_score.detach(),
        anchors=listed(anchors),
        anchor_mask=listed(anchor_mask),
        class_num=class_num,
        ignore_thresh=ignore_thresh,
        downsample_ratio=downsample_ratio,
        use_label_smooth=use_label_smooth,
        scale_x_y=scale_x_y,
    )


def yolo_box(
    x: Tensor,
    img_size: Tensor,
    anchors: Sequence[int],
    class_num: int,
    conf_thresh: float,
    downsample_ratio: int,
    clip_bbox: bool = True,
    name: str | None = None,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> tuple[Tensor, Tensor]:
    """The boxes of a YOLOv3 head and their scores, which are zeros below `conf_thresh`."""
    boxes, scores = ops.yolo_box.all(
        x,
        img_size,
        anchors=listed(anchors),
        class_num=class_num,
        conf_thresh=conf_thresh,
        downsample_ratio=downsample_ratio,
        clip_bbox=clip_bbox,
        scale_x_y=scale_x_y,
        iou_aware=iou_aware,
        iou_aware_factor=iou_aware_factor,
    )
    return boxes, scores


def prior_box(
    input: Tensor,
    image: Tensor,
    min_sizes: Sequence[float] | float,
    max_sizes: Sequence[float] | float | None = None,
    aspect_ratios: Sequence[float] | float = (1.0,),
    variance: Sequence[float] = (0.1, 0.1, 0.2, 0.2),
    flip: bool = False,
    clip: bool = False,
    steps: Sequence[float] = (0.0, 0.0),
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """SSD's anchors for each cell of `input`, as fractions of `image`, and their variances."""
    if len(_floats(steps)) != 2:
        raise ValueError(f"prior_box: steps must be a width and a height, but is {steps}")
    step_w, step_h = _floats(steps)
    boxes, variances = ops.prior_box.all(
        input,
        image,
        min_sizes=_floats(min_sizes),
        max_sizes=[] if max_sizes is None else _floats(max_sizes),
        aspect_ratios=_floats(aspect_ratios),
        variances=_floats(variance),
        flip=flip,
        clip=clip,
        step_w=step_w,
        step_h=step_h,
        offset=offset,
        min_max_aspect_ratios_order=min_max_aspect_ratios_order,
    )
    return boxes, variances


def box_coder(
    prior_box: Tensor,
    prior_box_var: Tensor | Sequence[float] | None,
    target_box: Tensor,
    code_type: str = "encode_center_size",
    box_normalized: bool = True,
    axis: int = 0,
    name: str | None = None,
) -> Tensor:
    """Boxes as offsets from each prior, or with "decode_center_size" the reverse.

    `prior_box_var` has four variances for each prior, or is four that all share.
    """
    own = prior_box_var is None or isinstance(prior_box_var, Tensor)
    return ops.box_coder(
        prior_box,
        prior_box_var if isinstance(prior_box_var, Tensor) else None,
        target_box,
        code_type=code_type,
        box_normalized=box_normalized,
        axis=axis,
        variance=[] if own else _floats(prior_box_var),
    )


def deform_conv2d(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    deformable_groups: int = 1,
    groups: int = 1,
    mask: Tensor | None = None,
    name: str | None = None,
) -> Tensor:
    """conv2d with each tap moved by a pair of `offset`'s channels, down and then right, and
    multiplied by one of `mask`'s."""
    y = ops.deformable_conv(
        x,
        offset,
        weight,
        mask,
        strides=each_axis(stride, 2, "stride"),
        paddings=each_axis(padding, 2, "padding"),
        dilations=each_axis(dilation, 2, "dilation"),
        deformable_groups=deformable_groups,
        groups=groups,
        im2col_step=1,  # Paddle runs a saved model only on batches that this divides.
    )
    return y if bias is None else y + ops.reshape(bias, [1, -1, 1, 1])


class RoIAlign(BuiltinLayer):
    """roi_align, as a layer."""

    def __init__(self, output_size: Sizes, spatial_scale: float = 1.0) -> None:
        super().__init__()
        self._output_size, self._spatial_scale = output_size, spatial_scale

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor, aligned: bool = True) -> Tensor:
        return roi_align(
            x, boxes, boxes_num, self._output_size, self._spatial_scale, aligned=aligned
        )


class RoIPool(BuiltinLayer):
    """roi_pool, as a layer."""

    def __init__(self, output_size: Sizes, spatial_scale: float = 1.0) -> None:
        super().__init__()
        self._output_size, self._spatial_scale = output_size, spatial_scale

    def forward(self, x: Tensor, boxes: Tensor, boxes_num: Tensor) -> Tensor:
        return roi_pool(x, boxes, boxes_num, self._output_size, self._spatial_scale)


class PSRoIPool(FunctionLayer, of=psroi_pool, inputs=3): ...


class DeformConv2D(BuiltinLayer):
    """deform_conv2d, with its own weight and bias."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        deformable_groups: int = 1,
        groups: int = 1,
        weight_attr: ParamAttrLike = None,
        bias_attr: ParamAttrLike = None,
    ) -> None:
        super().__init__()
        if weight_attr is False:
            raise ValueError("DeformConv2D: weight_attr must not be False")
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{groups} groups do not divide {in_channels} and {out_channels} channels"
            )
        self._in_channels, self._out_channels = in_channels, out_channels
        self._kernel_size = each_axis(kernel_size, 2, "kernel_size")
        self._stride = each_axis(stride, 2, "stride")
        self._padding = each_axis(padding, 2, "padding")
        self._dilation = each_axis(dilation, 2, "dilation")
        self._deformable_groups, self._groups = deformable_groups, groups
        first = Normal(0, math.sqrt(2 / (math.prod(self._kernel_size) * in_channels or 1)))
        shape = [out_channels, in_channels // groups, *self._kernel_size]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=first)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)

    def forward(self, x: Tensor, offset: Tensor, mask: Tensor | None = None) -> Tensor:
        return deform_conv2d(
            x,
            offset,
            self.weight,
            self.bias,
            self._stride,
            self._padding,
            self._dilation,
            self._deformable_groups,
            self._groups,
            mask,
        )


class ConvNormActivation(Sequential):
    """A convolution, a norm and an activation. By default the padding keeps the size, and there is
    a bias only if there is no norm."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes = 3,
        stride: Sizes = 1,
        padding: Padding | None = None,
        groups: int = 1,
        norm_layer: Callable[..., Layer] | None = BatchNorm2D,
        activation_layer: Callable[..., Layer] | None = ReLU,
        dilation: Sizes = 1,
        bias: bool | None = None,
    ) -> None:
        if padding is None:
            sizes = each_axis(kernel_size, 2, "kernel_size")
            gaps = each_axis(dilation, 2, "dilation")
            padding = [(size - 1) // 2 * gap for size, gap in zip(sizes, gaps, strict=True)]
        layers: list[Layer] = [
            Conv2D(
                in_channels,
                out_channels,
                kernel_size,
                stride,
                padding,
                dilation,
                groups,
                bias_attr=norm_layer is None if bias is None else bias,
            )
        ]
        if norm_layer is not None:
            layers.append(norm_layer(out_channels))
        if activation_layer is not None:
            layers.append(activation_layer())
        super().__init__(*layers)


_missing.explain_missing_names(__name__)
