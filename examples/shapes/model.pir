proa 1
# Tells which of four shapes a 16 x 16 drawing shows. train.py writes the weights.
%image = data(name="image") : f32[?,1,16,16]

%edges_w = parameter(name="edges.w") : f32[12,1,5,5]
%edges_b = parameter(name="edges.b") : f32[12,1,1]
%0 = conv2d(%image, %edges_w, paddings=[2, 2])
%1 = add(%0, %edges_b)
%2 = relu(%1)
%edges = pool2d(%2, [2, 2], strides=[2, 2], pooling_type="max")

%parts_w = parameter(name="parts.w") : f32[24,12,3,3]
%parts_b = parameter(name="parts.b") : f32[24,1,1]
%3 = conv2d(%edges, %parts_w, paddings=[1, 1])
%4 = add(%3, %parts_b)
%5 = relu(%4)
%parts = pool2d(%5, [8, 8], pooling_type="max")

%scores_w = parameter(name="scores.w") : f32[24,4]
%scores_b = parameter(name="scores.b") : f32[4]
%6 = flatten(%parts, start_axis=1, stop_axis=3)
%7 = matmul(%6, %scores_w)
%scores = add(%7, %scores_b)

%probabilities = softmax(%scores)
%columns = split_with_num(%probabilities, 1, num=4)
%circle, %cross, %square, %triangle = builtin.split(%columns)
fetch(%circle, name="circle")
fetch(%cross, name="cross")
fetch(%square, name="square")
fetch(%triangle, name="triangle")
