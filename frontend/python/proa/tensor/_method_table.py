"""The functions that are also methods of Tensor, with the tensor as their first argument."""

from proa.tensor import (
    _generated,
    attribute,
    binning,
    creation,
    inplace,
    linalg,
    manipulation,
    math,
    matrices,
    random,
    search,
    selection,
    stat,
    strides,
    unary,
)


class Methods(_generated.Methods):
    """Those that are written by hand, on top of the generated ones."""

    is_complex = attribute.is_complex
    is_floating_point = attribute.is_floating_point
    is_integer = attribute.is_integer
    is_tensor = attribute.is_tensor
    rank = attribute.rank

    diagflat = creation.diagflat
    diagonal = creation.diagonal
    empty_like = creation.empty_like
    ones_like = creation.ones_like
    polar = creation.polar
    zeros_like = creation.zeros_like

    bernoulli_ = inplace.bernoulli_
    cast_ = inplace.cast_
    cauchy_ = inplace.cauchy_
    clip_ = inplace.clip_
    cumprod_ = inplace.cumprod_
    cumsum_ = inplace.cumsum_
    div_ = inplace.div_
    divide_ = inplace.divide_
    exponential_ = inplace.exponential_
    fill_ = inplace.fill_
    fill_diagonal_ = inplace.fill_diagonal_
    fill_diagonal_tensor_ = inplace.fill_diagonal_tensor_
    flatten_ = inplace.flatten_
    frac_ = inplace.frac_
    geometric_ = inplace.geometric_
    hypot_ = inplace.hypot_
    index_fill_ = inplace.index_fill_
    lcm_ = inplace.lcm_
    ldexp_ = inplace.ldexp_
    log_normal_ = inplace.log_normal_
    masked_scatter_ = inplace.masked_scatter_
    nan_to_num_ = inplace.nan_to_num_
    normal_ = inplace.normal_
    polygamma_ = inplace.polygamma_
    pow_ = inplace.pow_
    put_along_axis_ = inplace.put_along_axis_
    reshape_ = inplace.reshape_
    scale_ = inplace.scale_
    scatter_ = inplace.scatter_
    scatter_add_ = inplace.scatter_add_
    sinc_ = inplace.sinc_
    squeeze_ = inplace.squeeze_
    t_ = inplace.t_
    transpose_ = inplace.transpose_
    uniform_ = inplace.uniform_
    unsqueeze_ = inplace.unsqueeze_
    where_ = inplace.where_
    zero_ = inplace.zero_

    cdist = linalg.cdist
    cholesky_inverse = linalg.cholesky_inverse
    cond = linalg.cond
    corrcoef = linalg.corrcoef
    cov = linalg.cov
    ger = linalg.ger
    householder_product = linalg.householder_product
    inner = linalg.inner
    lstsq = linalg.lstsq
    lu = linalg.lu
    matmul = linalg.matmul
    matrix_norm = linalg.matrix_norm
    multi_dot = _generated.multi_dot
    norm = linalg.norm
    ormqr = linalg.ormqr
    outer = linalg.outer
    pca_lowrank = linalg.pca_lowrank
    pinv = linalg.pinv
    qr = linalg.qr
    solve = linalg.solve
    svd_lowrank = linalg.svd_lowrank
    tensordot = linalg.tensordot
    vector_norm = linalg.vector_norm

    broadcast_tensors = _generated.broadcast_tensors
    concat = _generated.concat
    stack = _generated.stack

    cast = manipulation.cast
    chunk = manipulation.chunk
    dsplit = manipulation.dsplit
    expand_as = manipulation.expand_as
    flatten = manipulation.flatten
    hsplit = manipulation.hsplit
    matrix_transpose = manipulation.matrix_transpose
    moveaxis = manipulation.moveaxis
    narrow = manipulation.narrow
    ravel = manipulation.ravel
    repeat_interleave = manipulation.repeat_interleave
    reshape = manipulation.reshape
    rot90 = manipulation.rot90
    split = manipulation.split
    swapaxes = manipulation.swapaxes
    swapdims = manipulation.swapdims
    t = manipulation.t
    tensor_split = manipulation.tensor_split
    tolist = manipulation.tolist
    transfer_layout = manipulation.transfer_layout
    transpose = manipulation.transpose
    unflatten = manipulation.unflatten
    unfold = manipulation.unfold
    unstack = manipulation.unstack
    view = manipulation.view
    view_as = manipulation.view_as
    view_as_complex = manipulation.view_as_complex
    view_as_real = manipulation.view_as_real
    vsplit = manipulation.vsplit

    clamp = math.clamp
    clip = math.clip
    cumulative_trapezoid = math.cumulative_trapezoid
    diff = math.diff
    div = math.div
    divide = math.divide
    frexp = math.frexp
    hypot = math.hypot
    increment = math.increment
    lcm = math.lcm
    ldexp = math.ldexp
    logaddexp = math.logaddexp
    nan_to_num = math.nan_to_num
    scale = math.scale
    trapezoid = math.trapezoid
    true_divide = math.true_divide

    bernoulli = random.bernoulli
    rand_like = random.rand_like
    randint_like = random.randint_like
    randn_like = random.randn_like
    top_p_sampling = random.top_p_sampling

    bucketize = search.bucketize
    isin = search.isin
    msort = search.msort
    nonzero = search.nonzero
    searchsorted = search.searchsorted
    unique = search.unique
    unique_consecutive = search.unique_consecutive
    where = search.where

    index_fill = selection.index_fill
    index_select = selection.index_select
    masked_scatter = selection.masked_scatter
    put_along_axis = selection.put_along_axis
    scatter = selection.scatter
    scatter_add = selection.scatter_add
    scatter_nd = selection.scatter_nd
    scatter_reduce = selection.scatter_reduce
    select_scatter = selection.select_scatter
    shard_index = selection.shard_index
    take = selection.take
    take_along_axis = selection.take_along_axis
    take_along_dim = selection.take_along_dim

    bincount = stat.bincount
    count_nonzero = stat.count_nonzero
    cumprod = stat.cumprod
    cumsum = stat.cumsum
    median = stat.median
    nanmean = stat.nanmean
    nanmedian = stat.nanmedian
    nanquantile = stat.nanquantile
    nansum = stat.nansum
    quantile = stat.quantile
    softmax = stat.softmax
    std = stat.std
    sum = stat.sum
    var = stat.var

    deg2rad = unary.deg2rad
    frac = unary.frac
    isneginf = unary.isneginf
    isposinf = unary.isposinf
    isreal = unary.isreal
    polygamma = unary.polygamma
    rad2deg = unary.rad2deg
    real = unary.real
    sgn = unary.sgn
    signbit = unary.signbit
    sinc = unary.sinc

    histogram_bin_edges = binning.histogram_bin_edges
    histogramdd = binning.histogramdd

    block_diag = matrices.block_diag
    combinations = matrices.combinations
    diagonal_scatter = matrices.diagonal_scatter
    fill_diagonal_tensor = matrices.fill_diagonal_tensor
    vander = matrices.vander

    as_strided = strides.as_strided
    resize_ = strides.resize_
    set_ = strides.set_
