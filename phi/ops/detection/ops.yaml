family: detection
doc: >-
  Detection heads and what follows them. A box is [left, top, right, bottom]. boxes_num and rois_num
  say how many boxes belong to each image, in order; they may be absent if there is one image. As in
  Paddle, boxes have no gradient.
dialect: pd_op
ops:
  - op: nms
    doc: >
      The int64 indices of the boxes that survive, when each in turn is dropped if its intersection
      over union with an earlier survivor is above threshold.
    inputs: [x]
    attributes: {threshold: {type: f32, default: 1}}
    outputs: [out]
    traits: [data_dependent]
    gradient: none
    legacy:
      op: nms
      inputs: {x: Boxes}
      attributes: {threshold: iou_threshold}
      outputs: {out: KeepBoxesIdxs}

  - op: multiclass_nms3
    doc: >
      nms of the nms_top_k best boxes above score_threshold, for each class but background_label, and
      then the keep_top_k best of each image; a negative count is no limit. Each survivor multiplies
      an nms_threshold above 0.5 by nms_eta. Either bboxes is [images, boxes, 4] and scores is
      [images, classes, boxes], or bboxes is [boxes, classes, 4] and scores is [boxes, classes], with
      rois_num. A row of out is a class, a score and a box; index gives that box's row in bboxes, and
      nms_rois_num counts the rows of each image. Unless normalized, a box includes its last pixel.
      In place of 4 numbers, a box may be the x and y of each of 4, 8, 12 or 16 corners of a polygon.
    inputs: [bboxes, scores, {name: rois_num, optional: true}]
    attributes:
      score_threshold: f32
      nms_top_k: i32
      keep_top_k: i32
      nms_threshold: {type: f32, default: 0.3}
      normalized: {type: bool, default: true}
      nms_eta: {type: f32, default: 1}
      background_label: {type: i32, default: 0}
    outputs: [out, index, nms_rois_num]
    traits: [data_dependent]
    gradient: none
    legacy: {op: multiclass_nms3, inputs: {bboxes: BBoxes}}

  - op: matrix_nms
    doc: >
      As multiclass_nms3 with shared boxes, but overlaps lower scores and drop no box. Each better box
      of its class gives a box the factor (1 - iou) / (1 - most), or exp((most^2 - iou^2) *
      gaussian_sigma) if use_gaussian, where most is that one's greatest overlap with a better box.
      The least factor counts, and the score must then be above post_threshold. An image's rows are
      in order of score.
    inputs: [bboxes, scores]
    attributes:
      score_threshold: f32
      nms_top_k: i32
      keep_top_k: i32
      post_threshold: {type: f32, default: 0}
      use_gaussian: {type: bool, default: false}
      gaussian_sigma: {type: f32, default: 2}
      background_label: {type: i32, default: 0}
      normalized: {type: bool, default: true}
    outputs: [out, index, roisnum]
    traits: [data_dependent]
    gradient: none
    legacy: {op: matrix_nms, inputs: {bboxes: BBoxes}, outputs: {roisnum: RoisNum}}

  - op: generate_proposals
    doc: >
      The boxes of a region proposal network. scores is [images, anchors, height, width], bbox_deltas
      has four channels for each anchor, and anchors and variances have four numbers for each anchor
      of each cell. The pre_nms_top_n best anchors are moved by their deltas and clipped to im_shape,
      which has a [height, width] for each image. Those with a side under min_size or 1 are dropped.
      If nms_thresh is positive, nms follows, and leaves at most post_nms_top_n. A count that is not
      positive is no limit. An image with no box gets one of zeros. If pixel_offset, a box includes
      its last pixel.
    inputs: [scores, bbox_deltas, im_shape, anchors, variances]
    attributes:
      pre_nms_top_n: i32
      post_nms_top_n: i32
      nms_thresh: f32
      min_size: f32
      eta: f32
      pixel_offset: {type: bool, default: true}
    outputs: [rpn_rois, rpn_roi_probs, rpn_rois_num]
    traits: [data_dependent]
    gradient: none
    legacy:
      op: generate_proposals_v2
      attributes: {pre_nms_top_n: pre_nms_topN, post_nms_top_n: post_nms_topN}

  - op: legacy_generate_proposals
    dialect: proa
    doc: >
      Paddle 1's generate_proposals, always with pixel_offset. im_info has a [height, width, scale]
      for each image, and min_size counts pixels from before that scale.
    inputs: [scores, bbox_deltas, im_info, anchors, variances]
    attributes:
      pre_nms_top_n: i32
      post_nms_top_n: i32
      nms_thresh: f32
      min_size: f32
      eta: f32
    outputs: [rpn_rois, rpn_roi_probs, rpn_rois_num]
    traits: [data_dependent]
    gradient: none
    legacy:
      op: generate_proposals
      attributes: {pre_nms_top_n: pre_nms_topN, post_nms_top_n: post_nms_topN}

  - op: distribute_fpn_proposals
    doc: >
      Sorts boxes into the levels of a feature pyramid. A box goes to refer_level plus the log2 of the
      root of its area over refer_scale, rounded down and kept from min_level to max_level.
      restore_index has each box's row in the concat of the levels.
    inputs: [fpn_rois, {name: rois_num, optional: true}]
    attributes:
      min_level: i32
      max_level: i32
      refer_level: i32
      refer_scale: i32
      pixel_offset: {type: bool, default: true}
    outputs:
      - {name: multi_fpn_rois, kind: tensors}
      - {name: multi_level_rois_num, kind: tensors}
      - restore_index
    traits: [data_dependent]
    gradient: none
    legacy: {op: distribute_fpn_proposals, outputs: {multi_level_rois_num: MultiLevelRoIsNum}}

  - op: collect_fpn_proposals
    doc: The post_nms_topn best boxes of all levels and images, by image and then by score.
    inputs:
      - {name: multi_level_rois, kind: tensors}
      - {name: multi_level_scores, kind: tensors}
      - {name: multi_level_rois_num, kind: tensors, optional: true}
    attributes: {post_nms_topn: i32}
    outputs: [fpn_rois, rois_num]
    traits: [data_dependent]
    gradient: none
    legacy:
      op: collect_fpn_proposals
      inputs: {multi_level_rois_num: MultiLevelRoIsNum}
      attributes: {post_nms_topn: post_nms_topN}

  - op: roi_align
    doc: >
      Cuts each box, times spatial_scale, into bins, and averages bilinear samples of x in each. A bin
      has sampling_ratio samples along each axis or, if that is not positive, one for each pixel. If
      aligned, pixels have their centres at the halves; if not, a box spans at least one pixel.
    inputs: [x, boxes, {name: boxes_num, optional: true}]
    attributes:
      pooled_height: {type: i32, default: 1}
      pooled_width: {type: i32, default: 1}
      spatial_scale: {type: f32, default: 1}
      sampling_ratio: {type: i32, default: -1}
      aligned: {type: bool, default: false}
      data_format: {type: str, default: NCHW, saved: none}
    outputs: [out]
    layout: {images: [x], format: data_format}
    gradient: {reads: [boxes, boxes_num]}
    legacy: {op: roi_align, inputs: {boxes: ROIs, boxes_num: RoisNum}}

  - op: roi_pool
    doc: >
      Rounds each box, times spatial_scale, to whole pixels, and takes the greatest of x in each of
      its bins. arg_max is where that lies in its plane. A bin outside x gives 0 and -1.
    inputs: [x, boxes, {name: boxes_num, optional: true}]
    attributes:
      pooled_height: {type: i32, default: 1}
      pooled_width: {type: i32, default: 1}
      spatial_scale: {type: f32, default: 1}
    outputs: [out, {name: arg_max, optional: true}]
    gradient: {reads: [boxes_num, arg_max]}
    legacy: {op: roi_pool, inputs: {boxes: ROIs, boxes_num: RoisNum}, outputs: {arg_max: Argmax}}
    c_ops: {returns: [out]}

  - op: psroi_pool
    doc: >
      Cuts each box, times spatial_scale, into bins, and averages the pixels of each. Each bin of
      each of the output_channels reads a channel of x of its own.
    inputs: [x, boxes, {name: boxes_num, optional: true}]
    attributes:
      pooled_height: {type: i32, default: 1}
      pooled_width: {type: i32, default: 1}
      output_channels: {type: i32, default: 1}
      spatial_scale: {type: f32, default: 1}
    outputs: [out]
    traits: [composite]
    legacy: {op: psroi_pool, inputs: {boxes: ROIs, boxes_num: RoisNum}}

  - op: yolo_loss
    doc: >
      YOLOv3's loss for each image, of the head x that yolo_box reads. gt_box has centres and sizes
      as shares of the image, and one of no size is padding. A true box is the task of the cell at
      its centre and of its likeliest anchor, if anchor_mask lists that; gt_match_mask has its place
      there, or -1. objectness_mask has its gt_score at that cell, -1 at others that overlap a true
      box by more than ignore_thresh, and else 0.
    inputs: [x, gt_box, gt_label, {name: gt_score, optional: true}]
    attributes:
      anchors: {type: "i64[]", saved: "i32[]"}
      anchor_mask: {type: "i64[]", saved: "i32[]"}
      class_num: {type: i32, default: 1}
      ignore_thresh: {type: f32, default: 0.7}
      downsample_ratio: {type: i32, default: 32}
      use_label_smooth: {type: bool, default: true}
      scale_x_y: {type: f32, default: 1}
    outputs: [loss, {name: objectness_mask, optional: true}, {name: gt_match_mask, optional: true}]
    traits: [composite]
    c_ops: {returns: [loss]}

  - op: yolo_box
    doc: >
      Decodes a YOLOv3 head, which has 5 + class_num channels for each [width, height] in anchors,
      after one more for each if iou_aware. Boxes are scaled to img_size, which has a [height, width]
      for each image. A box whose confidence is below conf_thresh is all zeros, as are its scores.
    inputs: [x, img_size]
    attributes:
      anchors: {type: "i64[]", default: [], saved: "i32[]"}
      class_num: {type: i32, default: 1}
      conf_thresh: {type: f32, default: 0.01}
      downsample_ratio: {type: i32, default: 32}
      clip_bbox: {type: bool, default: true}
      scale_x_y: {type: f32, default: 1}
      iou_aware: {type: bool, default: false}
      iou_aware_factor: {type: f32, default: 0.5}
    outputs: [boxes, scores]
    gradient: none
    legacy: yolo_box

  - op: prior_box
    doc: >
      SSD's anchors for each cell of input, as fractions of image's size, and variances repeated for
      each. Every one of min_sizes gives a square, a box for each other aspect ratio, and a square of
      the geometric mean with its max_sizes. That one comes last, or second if
      min_max_aspect_ratios_order. If either step is 0, the cells divide the image evenly.
    inputs: [input, image]
    attributes:
      min_sizes: {type: "f64[]", saved: "f32[]"}
      max_sizes: {type: "f64[]", default: [], saved: "f32[]"}
      aspect_ratios: {type: "f64[]", default: [], saved: "f32[]"}
      variances: {type: "f64[]", default: [], saved: "f32[]"}
      flip: {type: bool, default: true}
      clip: {type: bool, default: true}
      step_w: {type: f32, default: 0}
      step_h: {type: f32, default: 0}
      offset: {type: f32, default: 0.5}
      min_max_aspect_ratios_order: {type: bool, default: false}
    outputs: [out, var]
    gradient: none
    legacy: {op: prior_box, outputs: {out: Boxes, var: Variances}}

  - op: anchor_generator
    doc: >
      Faster R-CNN's anchors for each cell of input, in pixels, and variances repeated for each. There
      is one for each aspect ratio, a height over a width, and within that for each size. stride is a
      cell's [width, height].
    inputs: [input]
    attributes:
      anchor_sizes: {type: "f64[]", saved: "f32[]"}
      aspect_ratios: {type: "f64[]", saved: "f32[]"}
      variances: {type: "f64[]", saved: "f32[]"}
      stride: {type: "f64[]", default: [16, 16], saved: "f32[]"}
      offset: {type: f32, default: 0.5}
    outputs: [anchors, variances_out]
    gradient: none
    legacy: {op: anchor_generator, outputs: {variances_out: Variances}}

  - op: box_clip
    doc: >
      Keeps boxes within one image as it was before it was scaled. im_info is [[height, width, scale]].
    inputs: [input, im_info]
    outputs: [output]
    traits: [composite]
    legacy: box_clip

  - op: affine_channel
    doc: >
      x * scale + bias for each channel: the frozen batch norm of older detectors. Channels are axis 1
      if data_layout is NCHW, and otherwise the last.
    inputs: [x, scale, bias]
    attributes: {data_layout: {type: str, default: AnyLayout}}
    outputs: [out]
    traits: [composite]
    legacy: affine_channel

  - op: box_coder
    doc: >
      Boxes as offsets from prior boxes, if code_type is encode_center_size, or the reverse if it is
      decode_center_size. axis is that of the offsets along which the priors repeat.
    inputs: [prior_box, {name: prior_box_var, optional: true}, target_box]
    attributes:
      code_type: {type: str, default: encode_center_size}
      box_normalized: {type: bool, default: true}
      axis: {type: i32, default: 0}
      variance: {type: "f64[]", default: [], saved: "f32[]"}
    outputs: [output_box]
    traits: [composite]
    legacy: box_coder

  - op: roi_align_grad
    dialect: proa
    doc: The gradient of roi_align's x.
    inputs: [out_grad, boxes, {name: boxes_num, optional: true}, {name: x_shape, kind: int_array}]
    attributes:
      pooled_height: {type: i32, default: 1}
      pooled_width: {type: i32, default: 1}
      spatial_scale: {type: f32, default: 1}
      sampling_ratio: {type: i32, default: -1}
      aligned: {type: bool, default: false}
    outputs: [x_grad]
    gradient: {reads: [boxes, boxes_num]}

  - op: roi_pool_grad
    dialect: proa
    doc: The gradient of roi_pool's x. It cannot be differentiated.
    inputs: [out_grad, arg_max, {name: boxes_num, optional: true}, {name: x_shape, kind: int_array}]
    outputs: [x_grad]
    gradient: {reads: []}
