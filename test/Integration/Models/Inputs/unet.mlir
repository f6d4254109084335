#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, d3)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0) -> (d0)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d2, 0)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d3)>
module {
  func.func @forward(%arg0: tensor<2x2x16x16xf32>) -> tensor<2x12x7x7xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %c4_i64 = arith.constant 4 : i64
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense_resource<torch_tensor_12_torch.float32> : tensor<12xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_12_1_3_3_torch.float32> : tensor<12x1x3x3xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_2_2_2_torch.float32> : tensor<8x2x2x2xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_4_3_3_torch.float32> : tensor<8x4x3x3xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_10 = arith.constant 1.000000e-05 : f64
    %cst_11 = arith.constant dense_resource<torch_tensor_8_2_3_3_torch.float32> : tensor<8x2x3x3xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_13 = arith.constant 1.024000e+03 : f64
    %cst_14 = arith.constant 1.024000e+03 : f32
    %cst_15 = arith.constant 4.000000e+00 : f32
    %cst_16 = arith.constant 5.000000e-01 : f32
    %c1 = arith.constant 1 : index
    %cst_17 = arith.constant 3.000000e+00 : f32
    %cst_18 = arith.constant 6.000000e+00 : f32
    %c7_i64 = arith.constant 7 : i64
    %c8_i64 = arith.constant 8 : i64
    %cst_19 = arith.constant dense_resource<torch_tensor_2_8_torch.int64> : tensor<2x8xi64>
    %cst_20 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_1> : tensor<2x8xi64>
    %cst_21 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_2> : tensor<2x8xi64>
    %cst_22 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_3> : tensor<2x8xi64>
    %cst_23 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_4> : tensor<2x8xi64>
    %cst_24 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_5> : tensor<2x8xi64>
    %cst_25 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_6> : tensor<2x8xi64>
    %cst_26 = arith.constant dense_resource<torch_tensor_2_8_torch.int64_7> : tensor<2x8xi64>
    %padded = tensor.pad %arg0 low[0, 0, 2, 2] high[0, 0, 2, 2] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x2x16x16xf32> to tensor<2x2x20x20xf32>
    %0 = tensor.empty() : tensor<2x8x16x16xf32>
    %broadcasted = linalg.broadcast ins(%cst_12 : tensor<8xf32>) outs(%0 : tensor<2x8x16x16xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<2> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_11 : tensor<2x2x20x20xf32>, tensor<8x2x3x3xf32>) outs(%broadcasted : tensor<2x8x16x16xf32>) -> tensor<2x8x16x16xf32>
    %collapsed = tensor.collapse_shape %1 [[0], [1], [2, 3]] : tensor<2x8x16x16xf32> into tensor<2x8x256xf32>
    %expanded = tensor.expand_shape %collapsed [[0], [1, 2], [3]] output_shape [2, 2, 4, 256] : tensor<2x8x256xf32> into tensor<2x2x4x256xf32>
    %2 = tensor.empty() : tensor<2x2x4x256xf64>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x2x4x256xf32>) outs(%2 : tensor<2x2x4x256xf64>) {
    ^bb0(%in: f32, %out: f64):
      %88 = arith.extf %in : f32 to f64
      linalg.yield %88 : f64
    } -> tensor<2x2x4x256xf64>
    %4 = tensor.empty() : tensor<2x2x1x1xf64>
    %5 = linalg.fill ins(%cst_0 : f64) outs(%4 : tensor<2x2x1x1xf64>) -> tensor<2x2x1x1xf64>
    %6 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%3 : tensor<2x2x4x256xf64>) outs(%5 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %88 = arith.addf %in, %out : f64
      linalg.yield %88 : f64
    } -> tensor<2x2x1x1xf64>
    %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6 : tensor<2x2x1x1xf64>) outs(%4 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %88 = arith.divf %in, %cst_13 : f64
      linalg.yield %88 : f64
    } -> tensor<2x2x1x1xf64>
    %8 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%3, %7 : tensor<2x2x4x256xf64>, tensor<2x2x1x1xf64>) outs(%2 : tensor<2x2x4x256xf64>) {
    ^bb0(%in: f64, %in_43: f64, %out: f64):
      %88 = arith.subf %in, %in_43 : f64
      linalg.yield %88 : f64
    } -> tensor<2x2x4x256xf64>
    %9 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %8 : tensor<2x2x4x256xf64>, tensor<2x2x4x256xf64>) outs(%2 : tensor<2x2x4x256xf64>) {
    ^bb0(%in: f64, %in_43: f64, %out: f64):
      %88 = arith.mulf %in, %in_43 : f64
      linalg.yield %88 : f64
    } -> tensor<2x2x4x256xf64>
    %10 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%9 : tensor<2x2x4x256xf64>) outs(%5 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %88 = arith.addf %in, %out : f64
      linalg.yield %88 : f64
    } -> tensor<2x2x1x1xf64>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10 : tensor<2x2x1x1xf64>) outs(%4 : tensor<2x2x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %88 = arith.divf %in, %cst_13 : f64
      linalg.yield %88 : f64
    } -> tensor<2x2x1x1xf64>
    %12 = tensor.empty() : tensor<2x2x1x1xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%11 : tensor<2x2x1x1xf64>) outs(%12 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %88 = arith.truncf %in : f64 to f32
      linalg.yield %88 : f32
    } -> tensor<2x2x1x1xf32>
    %14 = linalg.fill ins(%cst : f32) outs(%12 : tensor<2x2x1x1xf32>) -> tensor<2x2x1x1xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%expanded : tensor<2x2x4x256xf32>) outs(%14 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.addf %in, %out : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x1x1xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<2x2x1x1xf32>) outs(%12 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.divf %in, %cst_14 : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x1x1xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%13 : tensor<2x2x1x1xf32>) outs(%12 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.truncf %cst_10 : f64 to f32
      %89 = arith.addf %in, %88 : f32
      linalg.yield %89 : f32
    } -> tensor<2x2x1x1xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17 : tensor<2x2x1x1xf32>) outs(%12 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = math.rsqrt %in : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x1x1xf32>
    %expanded_27 = tensor.expand_shape %cst_9 [[0, 1, 2, 3]] output_shape [1, 2, 4, 1] : tensor<8xf32> into tensor<1x2x4x1xf32>
    %19 = tensor.empty() : tensor<2x2x4x1xf32>
    %20 = linalg.generic {indexing_maps = [#map2, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%18, %expanded_27 : tensor<2x2x1x1xf32>, tensor<1x2x4x1xf32>) outs(%19 : tensor<2x2x4x1xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x4x1xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%16 : tensor<2x2x1x1xf32>) outs(%12 : tensor<2x2x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.negf %in : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x1x1xf32>
    %22 = linalg.generic {indexing_maps = [#map2, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%21, %20 : tensor<2x2x1x1xf32>, tensor<2x2x4x1xf32>) outs(%19 : tensor<2x2x4x1xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x4x1xf32>
    %expanded_28 = tensor.expand_shape %cst_8 [[0, 1, 2, 3]] output_shape [1, 2, 4, 1] : tensor<8xf32> into tensor<1x2x4x1xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map3, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22, %expanded_28 : tensor<2x2x4x1xf32>, tensor<1x2x4x1xf32>) outs(%19 : tensor<2x2x4x1xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.addf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x2x4x1xf32>
    %24 = tensor.empty() : tensor<2x8xf32>
    %25 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_19, %cst_20, %cst_21, %cst_22 : tensor<2x8xi64>, tensor<2x8xi64>, tensor<2x8xi64>, tensor<2x8xi64>) outs(%24 : tensor<2x8xf32>) {
    ^bb0(%in: i64, %in_43: i64, %in_44: i64, %in_45: i64, %out: f32):
      %88 = arith.cmpi slt, %in, %c0_i64 : i64
      %89 = arith.addi %in, %c2_i64 : i64
      %90 = arith.select %88, %89, %in : i64
      %91 = arith.index_cast %90 : i64 to index
      %92 = arith.cmpi slt, %in_43, %c0_i64 : i64
      %93 = arith.addi %in_43, %c2_i64 : i64
      %94 = arith.select %92, %93, %in_43 : i64
      %95 = arith.index_cast %94 : i64 to index
      %96 = arith.cmpi slt, %in_44, %c0_i64 : i64
      %97 = arith.addi %in_44, %c4_i64 : i64
      %98 = arith.select %96, %97, %in_44 : i64
      %99 = arith.index_cast %98 : i64 to index
      %100 = arith.cmpi slt, %in_45, %c0_i64 : i64
      %101 = arith.addi %in_45, %c1_i64 : i64
      %102 = arith.select %100, %101, %in_45 : i64
      %103 = arith.index_cast %102 : i64 to index
      %extracted = tensor.extract %20[%91, %95, %99, %103] : tensor<2x2x4x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8xf32>
    %26 = linalg.generic {indexing_maps = [#map4, #map4, #map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%cst_23, %cst_24, %cst_25, %cst_26 : tensor<2x8xi64>, tensor<2x8xi64>, tensor<2x8xi64>, tensor<2x8xi64>) outs(%24 : tensor<2x8xf32>) {
    ^bb0(%in: i64, %in_43: i64, %in_44: i64, %in_45: i64, %out: f32):
      %88 = arith.cmpi slt, %in, %c0_i64 : i64
      %89 = arith.addi %in, %c2_i64 : i64
      %90 = arith.select %88, %89, %in : i64
      %91 = arith.index_cast %90 : i64 to index
      %92 = arith.cmpi slt, %in_43, %c0_i64 : i64
      %93 = arith.addi %in_43, %c2_i64 : i64
      %94 = arith.select %92, %93, %in_43 : i64
      %95 = arith.index_cast %94 : i64 to index
      %96 = arith.cmpi slt, %in_44, %c0_i64 : i64
      %97 = arith.addi %in_44, %c4_i64 : i64
      %98 = arith.select %96, %97, %in_44 : i64
      %99 = arith.index_cast %98 : i64 to index
      %100 = arith.cmpi slt, %in_45, %c0_i64 : i64
      %101 = arith.addi %in_45, %c1_i64 : i64
      %102 = arith.select %100, %101, %in_45 : i64
      %103 = arith.index_cast %102 : i64 to index
      %extracted = tensor.extract %23[%91, %95, %99, %103] : tensor<2x2x4x1xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8xf32>
    %expanded_29 = tensor.expand_shape %25 [[0], [1, 2, 3]] output_shape [2, 8, 1, 1] : tensor<2x8xf32> into tensor<2x8x1x1xf32>
    %expanded_30 = tensor.expand_shape %26 [[0], [1, 2, 3]] output_shape [2, 8, 1, 1] : tensor<2x8xf32> into tensor<2x8x1x1xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1, %expanded_29 : tensor<2x8x16x16xf32>, tensor<2x8x1x1xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %expanded_30 : tensor<2x8x16x16xf32>, tensor<2x8x1x1xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.addf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28 : tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.negf %in : f32
      %89 = math.exp %88 : f32
      %90 = arith.addf %89, %cst_1 : f32
      %91 = arith.divf %cst_1, %90 : f32
      linalg.yield %91 : f32
    } -> tensor<2x8x16x16xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28, %29 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %31 = tensor.empty() : tensor<2x8x8x8xf32>
    %32 = linalg.fill ins(%cst : f32) outs(%31 : tensor<2x8x8x8xf32>) -> tensor<2x8x8x8xf32>
    %33 = tensor.empty() : tensor<2x2xf32>
    %34 = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%30, %33 : tensor<2x8x16x16xf32>, tensor<2x2xf32>) outs(%32 : tensor<2x8x8x8xf32>) -> tensor<2x8x8x8xf32>
    %35 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34 : tensor<2x8x8x8xf32>) outs(%31 : tensor<2x8x8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.divf %in, %cst_15 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x8x8xf32>
    %padded_31 = tensor.pad %35 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x8x8x8xf32> to tensor<2x8x10x10xf32>
    %broadcasted_32 = linalg.broadcast ins(%cst_6 : tensor<8xf32>) outs(%31 : tensor<2x8x8x8xf32>) dimensions = [0, 2, 3] 
    %expanded_33 = tensor.expand_shape %padded_31 [[0], [1, 2], [3], [4]] output_shape [2, 2, 4, 10, 10] : tensor<2x8x10x10xf32> into tensor<2x2x4x10x10xf32>
    %expanded_34 = tensor.expand_shape %cst_7 [[0, 1], [2], [3], [4]] output_shape [2, 4, 4, 3, 3] : tensor<8x4x3x3xf32> into tensor<2x4x4x3x3xf32>
    %expanded_35 = tensor.expand_shape %broadcasted_32 [[0], [1, 2], [3], [4]] output_shape [2, 2, 4, 8, 8] : tensor<2x8x8x8xf32> into tensor<2x2x4x8x8xf32>
    %36 = linalg.conv_2d_ngchw_gfchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%expanded_33, %expanded_34 : tensor<2x2x4x10x10xf32>, tensor<2x4x4x3x3xf32>) outs(%expanded_35 : tensor<2x2x4x8x8xf32>) -> tensor<2x2x4x8x8xf32>
    %collapsed_36 = tensor.collapse_shape %36 [[0], [1, 2], [3], [4]] : tensor<2x2x4x8x8xf32> into tensor<2x8x8x8xf32>
    %37 = tensor.empty() : tensor<16xi64>
    %38 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%37 : tensor<16xi64>) {
    ^bb0(%out: i64):
      %88 = linalg.index 0 : index
      %89 = arith.index_cast %88 : index to i64
      linalg.yield %89 : i64
    } -> tensor<16xi64>
    %39 = tensor.empty() : tensor<16xf32>
    %40 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%38 : tensor<16xi64>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: i64, %out: f32):
      %88 = arith.sitofp %in : i64 to f32
      linalg.yield %88 : f32
    } -> tensor<16xf32>
    %41 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%40 : tensor<16xf32>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.addf %in, %cst_16 : f32
      linalg.yield %88 : f32
    } -> tensor<16xf32>
    %42 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%41 : tensor<16xf32>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.mulf %in, %cst_16 : f32
      linalg.yield %88 : f32
    } -> tensor<16xf32>
    %43 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%42 : tensor<16xf32>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.subf %in, %cst_16 : f32
      linalg.yield %88 : f32
    } -> tensor<16xf32>
    %44 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%43 : tensor<16xf32>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.cmpf ult, %in, %cst : f32
      %89 = arith.select %88, %cst, %in : f32
      linalg.yield %89 : f32
    } -> tensor<16xf32>
    %expanded_37 = tensor.expand_shape %44 [[0, 1]] output_shape [16, 1] : tensor<16xf32> into tensor<16x1xf32>
    %45 = tensor.empty() : tensor<16x1xi64>
    %46 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%expanded_37 : tensor<16x1xf32>) outs(%45 : tensor<16x1xi64>) {
    ^bb0(%in: f32, %out: i64):
      %88 = arith.fptosi %in : f32 to i64
      linalg.yield %88 : i64
    } -> tensor<16x1xi64>
    %47 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%46 : tensor<16x1xi64>) outs(%45 : tensor<16x1xi64>) {
    ^bb0(%in: i64, %out: i64):
      %88 = arith.addi %in, %c1_i64 : i64
      linalg.yield %88 : i64
    } -> tensor<16x1xi64>
    %48 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%47 : tensor<16x1xi64>) outs(%45 : tensor<16x1xi64>) {
    ^bb0(%in: i64, %out: i64):
      %88 = arith.minsi %in, %c7_i64 : i64
      linalg.yield %88 : i64
    } -> tensor<16x1xi64>
    %49 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%44 : tensor<16xf32>) outs(%37 : tensor<16xi64>) {
    ^bb0(%in: f32, %out: i64):
      %88 = arith.fptosi %in : f32 to i64
      linalg.yield %88 : i64
    } -> tensor<16xi64>
    %50 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%49 : tensor<16xi64>) outs(%37 : tensor<16xi64>) {
    ^bb0(%in: i64, %out: i64):
      %88 = arith.addi %in, %c1_i64 : i64
      linalg.yield %88 : i64
    } -> tensor<16xi64>
    %51 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%50 : tensor<16xi64>) outs(%37 : tensor<16xi64>) {
    ^bb0(%in: i64, %out: i64):
      %88 = arith.minsi %in, %c7_i64 : i64
      linalg.yield %88 : i64
    } -> tensor<16xi64>
    %52 = tensor.empty() : tensor<8xi64>
    %53 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%52 : tensor<8xi64>) {
    ^bb0(%out: i64):
      %88 = linalg.index 0 : index
      %89 = arith.index_cast %88 : index to i64
      linalg.yield %89 : i64
    } -> tensor<8xi64>
    %expanded_38 = tensor.expand_shape %53 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xi64> into tensor<8x1x1xi64>
    %54 = tensor.empty() : tensor<2xi64>
    %55 = linalg.generic {indexing_maps = [#map5], iterator_types = ["parallel"]} outs(%54 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %88 = linalg.index 0 : index
      %89 = arith.index_cast %88 : index to i64
      linalg.yield %89 : i64
    } -> tensor<2xi64>
    %expanded_39 = tensor.expand_shape %55 [[0, 1, 2, 3]] output_shape [2, 1, 1, 1] : tensor<2xi64> into tensor<2x1x1x1xi64>
    %56 = linalg.generic {indexing_maps = [#map6, #map7, #map8, #map9, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_39, %expanded_38, %46, %49 : tensor<2x1x1x1xi64>, tensor<8x1x1xi64>, tensor<16x1xi64>, tensor<16xi64>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: i64, %in_43: i64, %in_44: i64, %in_45: i64, %out: f32):
      %88 = arith.cmpi slt, %in, %c0_i64 : i64
      %89 = arith.addi %in, %c2_i64 : i64
      %90 = arith.select %88, %89, %in : i64
      %91 = arith.index_cast %90 : i64 to index
      %92 = arith.cmpi slt, %in_43, %c0_i64 : i64
      %93 = arith.addi %in_43, %c8_i64 : i64
      %94 = arith.select %92, %93, %in_43 : i64
      %95 = arith.index_cast %94 : i64 to index
      %96 = arith.cmpi slt, %in_44, %c0_i64 : i64
      %97 = arith.addi %in_44, %c8_i64 : i64
      %98 = arith.select %96, %97, %in_44 : i64
      %99 = arith.index_cast %98 : i64 to index
      %100 = arith.cmpi slt, %in_45, %c0_i64 : i64
      %101 = arith.addi %in_45, %c8_i64 : i64
      %102 = arith.select %100, %101, %in_45 : i64
      %103 = arith.index_cast %102 : i64 to index
      %extracted = tensor.extract %collapsed_36[%91, %95, %99, %103] : tensor<2x8x8x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8x16x16xf32>
    %57 = linalg.generic {indexing_maps = [#map6, #map7, #map8, #map9, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_39, %expanded_38, %46, %51 : tensor<2x1x1x1xi64>, tensor<8x1x1xi64>, tensor<16x1xi64>, tensor<16xi64>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: i64, %in_43: i64, %in_44: i64, %in_45: i64, %out: f32):
      %88 = arith.cmpi slt, %in, %c0_i64 : i64
      %89 = arith.addi %in, %c2_i64 : i64
      %90 = arith.select %88, %89, %in : i64
      %91 = arith.index_cast %90 : i64 to index
      %92 = arith.cmpi slt, %in_43, %c0_i64 : i64
      %93 = arith.addi %in_43, %c8_i64 : i64
      %94 = arith.select %92, %93, %in_43 : i64
      %95 = arith.index_cast %94 : i64 to index
      %96 = arith.cmpi slt, %in_44, %c0_i64 : i64
      %97 = arith.addi %in_44, %c8_i64 : i64
      %98 = arith.select %96, %97, %in_44 : i64
      %99 = arith.index_cast %98 : i64 to index
      %100 = arith.cmpi slt, %in_45, %c0_i64 : i64
      %101 = arith.addi %in_45, %c8_i64 : i64
      %102 = arith.select %100, %101, %in_45 : i64
      %103 = arith.index_cast %102 : i64 to index
      %extracted = tensor.extract %collapsed_36[%91, %95, %99, %103] : tensor<2x8x8x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8x16x16xf32>
    %58 = linalg.generic {indexing_maps = [#map6, #map7, #map8, #map9, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_39, %expanded_38, %48, %49 : tensor<2x1x1x1xi64>, tensor<8x1x1xi64>, tensor<16x1xi64>, tensor<16xi64>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: i64, %in_43: i64, %in_44: i64, %in_45: i64, %out: f32):
      %88 = arith.cmpi slt, %in, %c0_i64 : i64
      %89 = arith.addi %in, %c2_i64 : i64
      %90 = arith.select %88, %89, %in : i64
      %91 = arith.index_cast %90 : i64 to index
      %92 = arith.cmpi slt, %in_43, %c0_i64 : i64
      %93 = arith.addi %in_43, %c8_i64 : i64
      %94 = arith.select %92, %93, %in_43 : i64
      %95 = arith.index_cast %94 : i64 to index
      %96 = arith.cmpi slt, %in_44, %c0_i64 : i64
      %97 = arith.addi %in_44, %c8_i64 : i64
      %98 = arith.select %96, %97, %in_44 : i64
      %99 = arith.index_cast %98 : i64 to index
      %100 = arith.cmpi slt, %in_45, %c0_i64 : i64
      %101 = arith.addi %in_45, %c8_i64 : i64
      %102 = arith.select %100, %101, %in_45 : i64
      %103 = arith.index_cast %102 : i64 to index
      %extracted = tensor.extract %collapsed_36[%91, %95, %99, %103] : tensor<2x8x8x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8x16x16xf32>
    %59 = linalg.generic {indexing_maps = [#map6, #map7, #map8, #map9, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_39, %expanded_38, %48, %51 : tensor<2x1x1x1xi64>, tensor<8x1x1xi64>, tensor<16x1xi64>, tensor<16xi64>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: i64, %in_43: i64, %in_44: i64, %in_45: i64, %out: f32):
      %88 = arith.cmpi slt, %in, %c0_i64 : i64
      %89 = arith.addi %in, %c2_i64 : i64
      %90 = arith.select %88, %89, %in : i64
      %91 = arith.index_cast %90 : i64 to index
      %92 = arith.cmpi slt, %in_43, %c0_i64 : i64
      %93 = arith.addi %in_43, %c8_i64 : i64
      %94 = arith.select %92, %93, %in_43 : i64
      %95 = arith.index_cast %94 : i64 to index
      %96 = arith.cmpi slt, %in_44, %c0_i64 : i64
      %97 = arith.addi %in_44, %c8_i64 : i64
      %98 = arith.select %96, %97, %in_44 : i64
      %99 = arith.index_cast %98 : i64 to index
      %100 = arith.cmpi slt, %in_45, %c0_i64 : i64
      %101 = arith.addi %in_45, %c8_i64 : i64
      %102 = arith.select %100, %101, %in_45 : i64
      %103 = arith.index_cast %102 : i64 to index
      %extracted = tensor.extract %collapsed_36[%91, %95, %99, %103] : tensor<2x8x8x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8x16x16xf32>
    %60 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel"]} ins(%44, %49 : tensor<16xf32>, tensor<16xi64>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: f32, %in_43: i64, %out: f32):
      %88 = arith.sitofp %in_43 : i64 to f32
      %89 = arith.subf %in, %88 : f32
      linalg.yield %89 : f32
    } -> tensor<16xf32>
    %61 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel"]} ins(%60 : tensor<16xf32>) outs(%39 : tensor<16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.cmpf ult, %in, %cst : f32
      %89 = arith.select %88, %cst, %in : f32
      %90 = arith.cmpf ugt, %89, %cst_1 : f32
      %91 = arith.select %90, %cst_1, %89 : f32
      linalg.yield %91 : f32
    } -> tensor<16xf32>
    %62 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%57, %56 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.subf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %63 = linalg.generic {indexing_maps = [#map, #map9, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%62, %61 : tensor<2x8x16x16xf32>, tensor<16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %64 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%56, %63 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.addf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %65 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%59, %58 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.subf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %66 = linalg.generic {indexing_maps = [#map, #map9, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%65, %61 : tensor<2x8x16x16xf32>, tensor<16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %67 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%58, %66 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.addf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %68 = tensor.empty() : tensor<16x1xf32>
    %69 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%expanded_37, %46 : tensor<16x1xf32>, tensor<16x1xi64>) outs(%68 : tensor<16x1xf32>) {
    ^bb0(%in: f32, %in_43: i64, %out: f32):
      %88 = arith.sitofp %in_43 : i64 to f32
      %89 = arith.subf %in, %88 : f32
      linalg.yield %89 : f32
    } -> tensor<16x1xf32>
    %70 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%69 : tensor<16x1xf32>) outs(%68 : tensor<16x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.cmpf ult, %in, %cst : f32
      %89 = arith.select %88, %cst, %in : f32
      %90 = arith.cmpf ugt, %89, %cst_1 : f32
      %91 = arith.select %90, %cst_1, %89 : f32
      linalg.yield %91 : f32
    } -> tensor<16x1xf32>
    %71 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%67, %64 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.subf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %72 = linalg.generic {indexing_maps = [#map, #map8, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%71, %70 : tensor<2x8x16x16xf32>, tensor<16x1xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %73 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%64, %72 : tensor<2x8x16x16xf32>, tensor<2x8x16x16xf32>) outs(%0 : tensor<2x8x16x16xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.addf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x8x16x16xf32>
    %74 = tensor.empty() : tensor<2x8x2x2xf32>
    %75 = linalg.fill ins(%cst : f32) outs(%74 : tensor<2x8x2x2xf32>) -> tensor<2x8x2x2xf32>
    %76 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%75 : tensor<2x8x2x2xf32>) {
    ^bb0(%out: f32):
      %88 = linalg.index 0 : index
      %89 = linalg.index 1 : index
      %90 = linalg.index 2 : index
      %91 = linalg.index 3 : index
      %92 = arith.subi %c1, %90 : index
      %93 = arith.subi %c1, %91 : index
      %extracted = tensor.extract %cst_5[%89, %88, %92, %93] : tensor<8x2x2x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x8x2x2xf32>
    %77 = tensor.empty() : tensor<2x8x17x17xf32>
    %78 = linalg.fill ins(%cst : f32) outs(%77 : tensor<2x8x17x17xf32>) -> tensor<2x8x17x17xf32>
    %inserted_slice = tensor.insert_slice %collapsed_36 into %78[0, 0, 1, 1] [2, 8, 8, 8] [1, 1, 2, 2] : tensor<2x8x8x8xf32> into tensor<2x8x17x17xf32>
    %79 = tensor.empty() : tensor<2x2x16x16xf32>
    %broadcasted_40 = linalg.broadcast ins(%cst_4 : tensor<2xf32>) outs(%79 : tensor<2x2x16x16xf32>) dimensions = [0, 2, 3] 
    %80 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %76 : tensor<2x8x17x17xf32>, tensor<2x8x2x2xf32>) outs(%broadcasted_40 : tensor<2x2x16x16xf32>) -> tensor<2x2x16x16xf32>
    %concat = tensor.concat dim(1) %arg0, %73, %80 : (tensor<2x2x16x16xf32>, tensor<2x8x16x16xf32>, tensor<2x2x16x16xf32>) -> tensor<2x12x16x16xf32>
    %81 = tensor.empty() : tensor<2x12x7x7xf32>
    %broadcasted_41 = linalg.broadcast ins(%cst_2 : tensor<12xf32>) outs(%81 : tensor<2x12x7x7xf32>) dimensions = [0, 2, 3] 
    %collapsed_42 = tensor.collapse_shape %cst_3 [[0, 1], [2], [3]] : tensor<12x1x3x3xf32> into tensor<12x3x3xf32>
    %82 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%concat, %collapsed_42 : tensor<2x12x16x16xf32>, tensor<12x3x3xf32>) outs(%broadcasted_41 : tensor<2x12x7x7xf32>) -> tensor<2x12x7x7xf32>
    %83 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%82 : tensor<2x12x7x7xf32>) outs(%81 : tensor<2x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.addf %in, %cst_17 : f32
      linalg.yield %88 : f32
    } -> tensor<2x12x7x7xf32>
    %84 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%83 : tensor<2x12x7x7xf32>) outs(%81 : tensor<2x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.cmpf ult, %in, %cst : f32
      %89 = arith.select %88, %cst, %in : f32
      linalg.yield %89 : f32
    } -> tensor<2x12x7x7xf32>
    %85 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%84 : tensor<2x12x7x7xf32>) outs(%81 : tensor<2x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.cmpf ugt, %in, %cst_18 : f32
      %89 = arith.select %88, %cst_18, %in : f32
      linalg.yield %89 : f32
    } -> tensor<2x12x7x7xf32>
    %86 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%82, %85 : tensor<2x12x7x7xf32>, tensor<2x12x7x7xf32>) outs(%81 : tensor<2x12x7x7xf32>) {
    ^bb0(%in: f32, %in_43: f32, %out: f32):
      %88 = arith.mulf %in, %in_43 : f32
      linalg.yield %88 : f32
    } -> tensor<2x12x7x7xf32>
    %87 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%86 : tensor<2x12x7x7xf32>) outs(%81 : tensor<2x12x7x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %88 = arith.divf %in, %cst_18 : f32
      linalg.yield %88 : f32
    } -> tensor<2x12x7x7xf32>
    return %87 : tensor<2x12x7x7xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_12_torch.float32: "0x04000000EB92A13D2684A6BE7659C2BD538168BEECA1953EAB7A61BD22919BBEABA8ABBC9B5C563E6B5BB13DBBDCD73D169BFD3C",
      torch_tensor_12_1_3_3_torch.float32: "0x0400000056DCAB3D3623F23D0BC426BEEB62F13C9BD0453EA0D807BD36C2CF3D7BA6A4BD4046EF3D884277BEBEB648BEF0412DBE33D89C3EDBB1B7BD56956EBADE5F25BEF65FAA3E5FAFA63EEBB680BEB65A8ABE385D81BE56B5D2BAB003AEBD136B5FBE80DAF4BD10FA803DF05732BE5B44973DDB8B9CBDCB6525BEB6933B3D03558C3EB6C466BE00987D3CD6BEFBBDEE79A73E1AECA1BE8C9CA3BE202CA83E4BF557BE16E2823D56ACEBBCFBCE8FBDDB7898BDA6E5583E8084823CDF29A6BE768249BEA6B8E8BDB8C32B3E68E35CBECAECA03EC60C98BD762975BD2CBA853E888E2B3EF2BE903E3E71453EF016CFBD1B7762BE802BCBBC0A408D3ED01DE5BD6A459EBE18EC0B3E9E23A63E0058C2BDE7508DBE0BCE9ABE6B13AB3DEBC3CEBC765E2CBE1BFD893DD69F013E04BC873EA880843E405E4CBDFF7C96BEE6379ABE86599F3E60E3163E2BCA143E16AA93BE3F0A9E3E0EAEA13E92169A3ECBF88FBE06CB00BEB8C16ABE8F9DA13E03AA12BE58D61BBE36D4323EF0E51DBE3E1D28BE00DBEEBC363C03BD17F284BE84478E3ECE9116BEEB26F23D6E71943ED8232C3EC04D413D8336913E6089373D8EEB1DBE5A73A13E",
      torch_tensor_2_torch.float32: "0x040000000AE6C8BD6AF706BE",
      torch_tensor_8_2_2_2_torch.float32: "0x040000008514843C853AA3BEE51F963EF6EF423EB4EEB33E06E8363E72F86EBE6713973E17A99B3C48AF2B3E862591BE8B43D0BD23BDB1BEE8020DBEBE349C3D24218EBE58CFE63D4658423ECCBD493DEA3B72BE0D598CBED063DFBD7AEB1E3E8C8EB23EC82E503E5D1323BD99DFFD3D6397B1BEDD9B9ABE1CEE283E6F104DBEDC2C2E3E22937FBE5B5233BE881A95BE30ED3C3E538F13BD0C508B3E3F0E603ED754483EA1443A3C68DEDFBDF56F9DBDEB75403D4D77333E00A47DBEEFEC973E3D751DBD32AF97BE44E243BE4B2BA03E0F8CA53EAEACA7BE63587F3E6370353E214C563EF83C993EF01E43BE64A5E43D8328143EC6F5D5BD9450F23DA653D0BDA2D55F3E",
      torch_tensor_8_torch.float32_3: "0x040000008C0F24BE80D425BEF07C0ABD1686E53D4C8821BE1FDB0D3E888A88BD36F1473D",
      torch_tensor_8_4_3_3_torch.float32: "0x040000004B780ABD7330BB3DF089B83DAC9824BEE8EAD43D5C8C05BEA05210BDBE668ABDF67D03BD600906BDD22519BE2E5C13BE8BA5D5BC00410D3B260F9BBD7B94803D279C19BE004938BC6C16163E263A8BBDCF1C1A3EF63A773D1F051ABEF0F5D73D4B8D9DBCA05F98BD6379083E38EA09BECB81923CD6ED0EBD1EC0F33D0B903E3D3303A43D0017713D002A24BD8B910FBDABA40CBE10F3B83D6F81073E7B8CE93DE6C4F0BD2B93F33B169EF0BD0BE6BBBD96E5C6BD464C693DB067CBBD564D6EBB80BFE53B0608DC3DA70201BE5B54EABDFB32C6BD1EE9EE3D106575BD96F40F3E80DB763D00E3AC3C009EA2BA5BF306BDAB4DAB3C20E21BBDAB7E99BA0035AE3C107F05BE4EE7B2BDE6CF093E04810ABE2B1444BC80D4283EC09A763D80A09A3BC4E613BEC816A93D0B20F3BDE0C841BDBB0B65BD4B30CABC56F3EE3A64C40C3E5672AA3C6BDD183E40CCD03DB3CBD7BDE316993D8649F1BD68AA90BDABC9483D4069613DF709003EE0C25BBDABE28B39F8B9AF3DE70C25BE03C7F63DCB200DBEAB8A163B2B21E8BC63C5B3BD2075B43CA2200D3E8B8E47BDC8A5CABD067A7CBDEF2729BE68139A3D16EEA3BD16C9E3BD83A4C4BD6E40C43DDBC2B43D8BFD023E769E773DB0FB63BD1BC53EBD20AE493D3F4B0C3E9B9C393D1380A1BDFE73A0BD2C5C21BE207D133DE08CBFBD8B2918BE52A7153E6BAADDBD8B529BBC6094433D2BFDAD3B4EADE5BD1EF409BE1009083E4054DE3CDA960D3E8BDB64BD4B15493D101C1CBD2BDFF2BB18E3CFBDE6E0663D00D6573DAB5161BB808819BD7668D2BD1B0CEC3DC618FEBD1ED58B3D908C65BDB3AEA4BD8046F53CD84EB1BD2B4A1D3D0B10063DB86FFDBD7653E33C4362913D3E1C873DCBDDABBC12E90BBEC078D2BC6B186D3DE61679BD4E90813DB350E33D4E3AB2BD566FD73A18248D3D1606563CC018643CA07BAA3C522B06BE2B99563CF05CEC3D43CA193E769EC83D76F5B63C53689F3D3E0DA6BDF36D0DBE87C212BE3C422A3EBEACD83DEEF0EBBD4E8B853DC7E1003ED7992A3EE63A153E8339043EF6811CBD80936FBD2C200C3EB846BF3D4068CDBDAA6E193E0BEBA43DAB12BA3D8EF0D5BD60DB433D3B516FBDFE59053ECBADF5BCA6E2843D5683F23CFB39913D2BFD67BDA36CA63D5369EEBD062F1A3D80F1E6BD7C5E28BE0B0E09BE7ABC063E6BACB83D461F203E86B9083EC06918BEBEEFE8BD369DDCBC43ACDDBD4B05ED3D7C0601BE7B89A6BD2EE124BE5ECAC1BD975E0C3E2CBC0B3EDB56F43DC2C6033E27C1173E40CE2EBDF82F963D580D183EC6D6613D879C2A3E7609B13D7630D43D90ED6EBDF8C7A33DC0E29C3C5B0823BDB869C0BD1E87BFBD225303BEBE25E53D1EAAF23D6B649BBC5B86C5BDC2E8033E6647DA3D40FB4A3CD027A1BDD0D91C3EC8958B3D928F01BE9757233E8C99013E66D378BDD0E1BF3D1EF1C1BDA0F7D5BCCCE9103E56A8E13BAB65F1BD702B64BD7B4E39BDC0B403BDCBA9823C6CD61D3E6B33123CBBC0D2BD56F50B3C3BAAA33DA850A93D96FA1BBEEB50F4BCF6A8FDBD5BA491BDD6F5753D2064F2BDFBC37D3DAFDB103E9619333C967EE3BDD69674BDE611153D2F1A02BEF393A93D6EF11ABE",
      torch_tensor_8_torch.float32_2: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_2_3_3_torch.float32: "0x040000002E4CE7BABE79013E42A646BE27A031BEC9EBB9BDC771813DE50699BB015F3F3E7D5AABBC74777F3D3EE291BD7AC53DBD029566BE0BD91FBED4FCC6BD880D0F3CE4D5BE3D2BD2103E94A023BEB234D2BDDF54AF3DF56B483EDFAF46BDA39C343EBF9C1BBD4750CC3C818B5A3ED6E65FBED9F117BE3B6A74BDDE29BCBDD388503EAE711CBE0936DEBD8D9F28BE2B0C62BE1EE40CBEC9784F3ED265D73DD5F5E93D62184B3C4F7BF7BD4A56233D115B61BEE0652EBE11DBF8BD5A48183E94830D3E4915D6BD4C570BBC225D1A3E6EF16F3E0F95BF3D6F6C023DF7D3213EE11C0EBE40E7333D86203BBE5C4827BE435DF9BDC06ADA3D5221C23D3DF80EBE25D5913DD97F043EAEB5F3BC8A72133C39B25F3DCABB153E69C0673E3DFF39BED1E6B0BD8AB6BD3D5BFA473E5008523E00F7543ECA22403DB7E151BE36A0B13CDDFE16BE85EF60BE1D72563E0F85373E31C370BEE6B3343D2FA322BD93DF1EBDB4F7DCBDDDA1B93D36F50EBED8F5B03D511DF43D3AC82C3E657EB43DB2E16EBEA4911CBE4907F13D31114A3DC7473CBEB2FA0ABEF40E633ED0A1223E2F7AD2BD55FC72BD11EB65BEB7D28ABBF4C135BE892C3ABEDAC754BC9CF4103D0FB0C5BD93370F3E60E012BE86005B3E4367253EB6884BBE314870BD8A402E3CB5DB0C3D08FA643DAA6EBD3DB851673C3888EBBDBE6AE43D028667BE1F0E0FBE75AD71BD7523EBBDF6DEA8BDBBD245BEEB5C4DBD475E4E3DB93C1DBEAD2E46BCF2C62C3E857EC6BC27A7D63B0493A6BCE862433D3577193E63A0643ECB46193E4D26653ED8A48BBC",
      torch_tensor_8_torch.float32: "0x040000006ED158BE81D8E4BDBA57243E0345C8BAEFEEEFBDD2F438BE5DE061BE86B54BBE",
      torch_tensor_2_8_torch.int64: "0x080000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_8_torch.int64_1: "0x080000000000000000000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000010000000000000000000000000000000000000000000000000000000000000000000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_8_torch.int64_2: "0x080000000000000000000000010000000000000002000000000000000300000000000000000000000000000001000000000000000200000000000000030000000000000000000000000000000100000000000000020000000000000003000000000000000000000000000000010000000000000002000000000000000300000000000000",
      torch_tensor_2_8_torch.int64_3: "0x080000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_2_8_torch.int64_4: "0x080000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_8_torch.int64_5: "0x080000000000000000000000000000000000000000000000000000000000000000000000010000000000000001000000000000000100000000000000010000000000000000000000000000000000000000000000000000000000000000000000000000000100000000000000010000000000000001000000000000000100000000000000",
      torch_tensor_2_8_torch.int64_6: "0x080000000000000000000000010000000000000002000000000000000300000000000000000000000000000001000000000000000200000000000000030000000000000000000000000000000100000000000000020000000000000003000000000000000000000000000000010000000000000002000000000000000300000000000000",
      torch_tensor_2_8_torch.int64_7: "0x080000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
    }
  }
#-}
