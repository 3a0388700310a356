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

  - op: roi_align
    doc: >
      Cuts each box, times spatial_scale, into bins, and averages bilinear samples of x in each. A bin
      has sampling_ratio samples along each axis or, if that is not positive, one for each pixel. If
      aligned, pixels have their centres at the halves; if not, a box spans at least one pixel.
    inputs: [x, boxes, {name: boxes_num, optional: true}]
    attributes: &alignment
      pooled_height: {type: i32, default: 1}
      pooled_width: {type: i32, default: 1}
      spatial_scale: {type: f32, default: 1}
      sampling_ratio: {type: i32, default: -1}
      aligned: {type: bool, default: false}
    outputs: [out]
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
    attributes: *alignment
    outputs: [x_grad]
    gradient: {reads: [boxes, boxes_num]}

  - op: roi_pool_grad
    dialect: proa
    doc: The gradient of roi_pool's x. It cannot be differentiated.
    inputs: [out_grad, arg_max, {name: boxes_num, optional: true}, {name: x_shape, kind: int_array}]
    outputs: [x_grad]
    gradient: {reads: []}
