#map = affine_map<(d0, d1, d2) -> (d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module {
  func.func @forward(%arg0: tensor<3x4x4xf32>) -> tensor<3x4x8xf32> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<3x8xf32>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<1x3x8xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_32_torch.float32_1> : tensor<32xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_32_8_torch.float32> : tensor<32x8xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_32_torch.float32> : tensor<32xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_32_4_torch.float32> : tensor<32x4xf32>
    %0 = tensor.empty() : tensor<4x3x4xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<3x4x4xf32>) outs(%0 : tensor<4x3x4xf32>) permutation = [1, 0, 2] 
    %1 = tensor.empty() : tensor<4x32xf32>
    %transposed_8 = linalg.transpose ins(%cst_7 : tensor<32x4xf32>) outs(%1 : tensor<4x32xf32>) permutation = [1, 0] 
    %2 = tensor.empty() : tensor<4x4x32xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_8 : tensor<4x32xf32>) outs(%2 : tensor<4x4x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<4x4x32xf32>
    %4 = tensor.empty() : tensor<4x3x32xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<4x3x32xf32>) -> tensor<4x3x32xf32>
    %6 = linalg.batch_matmul ins(%transposed, %3 : tensor<4x3x4xf32>, tensor<4x4x32xf32>) outs(%5 : tensor<4x3x32xf32>) -> tensor<4x3x32xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %cst_6 : tensor<4x3x32xf32>, tensor<32xf32>) outs(%4 : tensor<4x3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<4x3x32xf32>
    %extracted_slice = tensor.extract_slice %7[0, 0, 0] [1, 3, 32] [1, 1, 1] : tensor<4x3x32xf32> to tensor<1x3x32xf32>
    %extracted_slice_9 = tensor.extract_slice %7[1, 0, 0] [1, 3, 32] [1, 1, 1] : tensor<4x3x32xf32> to tensor<1x3x32xf32>
    %extracted_slice_10 = tensor.extract_slice %7[2, 0, 0] [1, 3, 32] [1, 1, 1] : tensor<4x3x32xf32> to tensor<1x3x32xf32>
    %extracted_slice_11 = tensor.extract_slice %7[3, 0, 0] [1, 3, 32] [1, 1, 1] : tensor<4x3x32xf32> to tensor<1x3x32xf32>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1], [2]] : tensor<1x3x32xf32> into tensor<3x32xf32>
    %collapsed_12 = tensor.collapse_shape %extracted_slice_9 [[0, 1], [2]] : tensor<1x3x32xf32> into tensor<3x32xf32>
    %collapsed_13 = tensor.collapse_shape %extracted_slice_10 [[0, 1], [2]] : tensor<1x3x32xf32> into tensor<3x32xf32>
    %collapsed_14 = tensor.collapse_shape %extracted_slice_11 [[0, 1], [2]] : tensor<1x3x32xf32> into tensor<3x32xf32>
    %8 = tensor.empty() : tensor<8x32xf32>
    %transposed_15 = linalg.transpose ins(%cst_5 : tensor<32x8xf32>) outs(%8 : tensor<8x32xf32>) permutation = [1, 0] 
    %9 = tensor.empty() : tensor<3x32xf32>
    %10 = linalg.fill ins(%cst : f32) outs(%9 : tensor<3x32xf32>) -> tensor<3x32xf32>
    %11 = linalg.matmul ins(%cst_2, %transposed_15 : tensor<3x8xf32>, tensor<8x32xf32>) outs(%10 : tensor<3x32xf32>) -> tensor<3x32xf32>
    %12 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%11, %cst_4 : tensor<3x32xf32>, tensor<32xf32>) outs(%9 : tensor<3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<3x32xf32>
    %expanded = tensor.expand_shape %12 [[0, 1], [2]] output_shape [1, 3, 32] : tensor<3x32xf32> into tensor<1x3x32xf32>
    %13 = tensor.empty() : tensor<1x3x32xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %collapsed : tensor<1x3x32xf32>, tensor<3x32xf32>) outs(%13 : tensor<1x3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x32xf32>
    %extracted_slice_16 = tensor.extract_slice %14[0, 0, 0] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_17 = tensor.extract_slice %14[0, 0, 8] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_18 = tensor.extract_slice %14[0, 0, 16] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_19 = tensor.extract_slice %14[0, 0, 24] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %15 = tensor.empty() : tensor<1x3x8xf32>
    %16 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_16 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_17 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %18 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_18 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %19 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_19 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17, %cst_3 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16, %18 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20, %21 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19, %23 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %collapsed_20 = tensor.collapse_shape %24 [[0, 1], [2]] : tensor<1x3x8xf32> into tensor<3x8xf32>
    %25 = linalg.matmul ins(%collapsed_20, %transposed_15 : tensor<3x8xf32>, tensor<8x32xf32>) outs(%10 : tensor<3x32xf32>) -> tensor<3x32xf32>
    %26 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%25, %cst_4 : tensor<3x32xf32>, tensor<32xf32>) outs(%9 : tensor<3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<3x32xf32>
    %expanded_21 = tensor.expand_shape %26 [[0, 1], [2]] output_shape [1, 3, 32] : tensor<3x32xf32> into tensor<1x3x32xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_21, %collapsed_12 : tensor<1x3x32xf32>, tensor<3x32xf32>) outs(%13 : tensor<1x3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x32xf32>
    %extracted_slice_22 = tensor.extract_slice %27[0, 0, 0] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_23 = tensor.extract_slice %27[0, 0, 8] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_24 = tensor.extract_slice %27[0, 0, 16] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_25 = tensor.extract_slice %27[0, 0, 24] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_22 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %29 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_23 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_24 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %31 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_25 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29, %22 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %33 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%28, %30 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %34 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%32, %33 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %35 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%34 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %36 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%31, %35 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %collapsed_26 = tensor.collapse_shape %36 [[0, 1], [2]] : tensor<1x3x8xf32> into tensor<3x8xf32>
    %37 = linalg.matmul ins(%collapsed_26, %transposed_15 : tensor<3x8xf32>, tensor<8x32xf32>) outs(%10 : tensor<3x32xf32>) -> tensor<3x32xf32>
    %38 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%37, %cst_4 : tensor<3x32xf32>, tensor<32xf32>) outs(%9 : tensor<3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<3x32xf32>
    %expanded_27 = tensor.expand_shape %38 [[0, 1], [2]] output_shape [1, 3, 32] : tensor<3x32xf32> into tensor<1x3x32xf32>
    %39 = linalg.generic {indexing_maps = [#map1, #map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_27, %collapsed_13 : tensor<1x3x32xf32>, tensor<3x32xf32>) outs(%13 : tensor<1x3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x32xf32>
    %extracted_slice_28 = tensor.extract_slice %39[0, 0, 0] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_29 = tensor.extract_slice %39[0, 0, 8] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_30 = tensor.extract_slice %39[0, 0, 16] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_31 = tensor.extract_slice %39[0, 0, 24] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %40 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_28 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %41 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_29 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %42 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_30 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %43 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_31 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %44 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%41, %34 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %45 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%40, %42 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %46 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%44, %45 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %47 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%46 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %48 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%43, %47 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %collapsed_32 = tensor.collapse_shape %48 [[0, 1], [2]] : tensor<1x3x8xf32> into tensor<3x8xf32>
    %49 = linalg.matmul ins(%collapsed_32, %transposed_15 : tensor<3x8xf32>, tensor<8x32xf32>) outs(%10 : tensor<3x32xf32>) -> tensor<3x32xf32>
    %50 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%49, %cst_4 : tensor<3x32xf32>, tensor<32xf32>) outs(%9 : tensor<3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<3x32xf32>
    %expanded_33 = tensor.expand_shape %50 [[0, 1], [2]] output_shape [1, 3, 32] : tensor<3x32xf32> into tensor<1x3x32xf32>
    %51 = linalg.generic {indexing_maps = [#map1, #map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_33, %collapsed_14 : tensor<1x3x32xf32>, tensor<3x32xf32>) outs(%13 : tensor<1x3x32xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x32xf32>
    %extracted_slice_34 = tensor.extract_slice %51[0, 0, 0] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_35 = tensor.extract_slice %51[0, 0, 8] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_36 = tensor.extract_slice %51[0, 0, 16] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %extracted_slice_37 = tensor.extract_slice %51[0, 0, 24] [1, 3, 8] [1, 1, 1] : tensor<1x3x32xf32> to tensor<1x3x8xf32>
    %52 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_34 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %53 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_35 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %54 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_36 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %55 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice_37 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.negf %in : f32
      %75 = math.exp %74 : f32
      %76 = arith.addf %75, %cst_0 : f32
      %77 = arith.divf %cst_0, %76 : f32
      linalg.yield %77 : f32
    } -> tensor<1x3x8xf32>
    %56 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%53, %46 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %57 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%52, %54 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %58 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%56, %57 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.addf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %59 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%58 : tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.tanh %in : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %60 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55, %59 : tensor<1x3x8xf32>, tensor<1x3x8xf32>) outs(%15 : tensor<1x3x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.mulf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<1x3x8xf32>
    %concat = tensor.concat dim(0) %24, %36, %48, %60 : (tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>, tensor<1x3x8xf32>) -> tensor<4x3x8xf32>
    %61 = tensor.empty() : tensor<3x4x8xf32>
    %transposed_38 = linalg.transpose ins(%concat : tensor<4x3x8xf32>) outs(%61 : tensor<3x4x8xf32>) permutation = [1, 0, 2] 
    %62 = tensor.empty() : tensor<3x4xi64>
    %63 = linalg.fill ins(%c0_i64 : i64) outs(%62 : tensor<3x4xi64>) -> tensor<3x4xi64>
    %64 = tensor.empty() : tensor<3x4xf32>
    %65 = linalg.fill ins(%cst_1 : f32) outs(%64 : tensor<3x4xf32>) -> tensor<3x4xf32>
    %66:2 = linalg.generic {indexing_maps = [#map1, #map5, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%transposed_38 : tensor<3x4x8xf32>) outs(%65, %63 : tensor<3x4xf32>, tensor<3x4xi64>) {
    ^bb0(%in: f32, %out: f32, %out_40: i64):
      %74 = linalg.index 2 : index
      %75 = arith.index_cast %74 : index to i64
      %76 = arith.maximumf %in, %out : f32
      %77 = arith.cmpf ogt, %in, %out : f32
      %78 = arith.select %77, %75, %out_40 : i64
      linalg.yield %76, %78 : f32, i64
    } -> (tensor<3x4xf32>, tensor<3x4xi64>)
    %expanded_39 = tensor.expand_shape %66#0 [[0], [1, 2]] output_shape [3, 4, 1] : tensor<3x4xf32> into tensor<3x4x1xf32>
    %67 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_38, %expanded_39 : tensor<3x4x8xf32>, tensor<3x4x1xf32>) outs(%61 : tensor<3x4x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.subf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<3x4x8xf32>
    %68 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%67 : tensor<3x4x8xf32>) outs(%61 : tensor<3x4x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.exp %in : f32
      linalg.yield %74 : f32
    } -> tensor<3x4x8xf32>
    %69 = tensor.empty() : tensor<3x4x1xf32>
    %70 = linalg.fill ins(%cst : f32) outs(%69 : tensor<3x4x1xf32>) -> tensor<3x4x1xf32>
    %71 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "parallel", "reduction"]} ins(%68 : tensor<3x4x8xf32>) outs(%70 : tensor<3x4x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = arith.addf %in, %out : f32
      linalg.yield %74 : f32
    } -> tensor<3x4x1xf32>
    %72 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%71 : tensor<3x4x1xf32>) outs(%69 : tensor<3x4x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %74 = math.log %in : f32
      linalg.yield %74 : f32
    } -> tensor<3x4x1xf32>
    %73 = linalg.generic {indexing_maps = [#map1, #map6, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%67, %72 : tensor<3x4x8xf32>, tensor<3x4x1xf32>) outs(%61 : tensor<3x4x8xf32>) {
    ^bb0(%in: f32, %in_40: f32, %out: f32):
      %74 = arith.subf %in, %in_40 : f32
      linalg.yield %74 : f32
    } -> tensor<3x4x8xf32>
    return %73 : tensor<3x4x8xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_32_torch.float32_1: "0x040000001B8CC4BD03B28BBDDC960A3D7B69A73EC5119B3C83895FBEBF72943CC8972D3EF395333EC770A5BE739181BD068686BE077A1ABEAD70023E1C8C80BE5A94063E2FA5993ED3F6BD3C584B71BE88B601BECD1C9E3D8AFE89BE53DD333E8A57A4BE3F03AEBEADE3AFBE85E392BD5C72733EBC54ABBE0076963EE1D210BE1C12D43D",
      torch_tensor_32_8_torch.float32: "0x04000000714EFDBD0C5E94BEB0059ABDB5C69A3D16DB6BBE02A394BC3595813EE4DE14BD5DFD203C86DCF9BC2E8A923DCF32663E4A78AB3E30EA653EB9DCAB3E4477D1BC129DA2BE61A22BBE9783763EC23316BB33F333BE9DB78ABE4668A9BE24C898BE97DE92BD4F8B463EA4BB433EB094AEBE4ED5613E3BA68DBED01399BDF9CB12BEE6778BBDD42A8EBD0C70A2BE884C9CBE439B62BD88D2953B0F7724BE3361083E8FEDA2BEC476C3BC22319F3E34AC13BE0576A33E191D033EE55CA3BE970F653EEA1B27BDD59D21BEB1C0903EE64792BEE6641B3D619997BDA844813E4A1FCA3D26F62D3EE2B6FF3D4E1FAEBD044798BDB72C95BE252B443EB3B98F3E42B7773ECD5F7FBED22C813CA2367FBEEB4B47BE40F652BE2773F73D5DBE57BEEDC1FCBB42AF733CE360693E0ED688BE428B78BED03852BE28677D3EE62302BE11B0983E79EA023EC25F373D487B2CBB01238FBDD6B1353DD656A5BD4ACE22BB43C6383D21988DBE7FC13DBEFB2B923ED8E792BE13F9CFBC4312B33E23C8023EB401243C87DF9CBE9058333EC4EF80BE288ACDBD95F0F2BD147456BDFF717D3B5D4E953E33C9343D4123A23EAC765D3ECAE264BE3660223E78EC7FBEEB7019BEB3F7D43DA915EF3D48CE873E8C17E9BDF25E143AD3623A3EF80FAFBE9CDF823E5FB095BE6EAC9F3BE83576BD0DAD3EBE73673F3D33B0953E76A9D3BDB2F056BE5DE505BEC16AB3BE0D6C233EC1DF2DBE5D9A71BE2C9250BE0528503EE5B93F3EB1EF8A3EDE51033E0AD0F1BD9257CABD04EAD53DDECD943EF8DEC43D034C2BBEAA2F2ABEEF25ABBE7A6F9C3D762B4BBE7864A1BE4ABB9E3EAA1C6BBE8BBE24BD8871CF3D0A8B383CF59B73BE655292BE8E49903ECCD06B3D972D963E79BDF2BDE947D53D4A94A5BD5CCD80BC5F7F5CBE35E2F43DB7EDE43DA5FCEEBBB8D8A2BDE22B5FBEAF5D7A3E52C186BE9350143E3B79F3BD0DAC2EBEB113823D42103CBEB8D4A63DE7318E3DAB6786BE9B1D713DED331A3E5E4E0F3EB44A36BDBD6594BE2A3D5FBD457AFB3D811904BE4C6C093EAD1A713E000A3DBED280643BDFB3153EA901E33CDDEEF13C0ED3343DD54E8EBEAA9DE33C6BB37A3E771EA33EDFC9543EA00E423DC313293EDB1F30BE350296BE8FA99BBE2F96B43E7BD1653EDB407ABE1CA50D3E2FB3883E1AF3B43E4A489E3ED43E8C3E5E00A6BDE11BFEBD2FA0943E0CE14A3E05DE59BE50BDA23E0EEC2E3E315C453ED2EA62BED6BCCF3D96D5FDBDCE708D3E784A82BD39F20C3EA99C803D33091A3EB90FF6BD0A85303E9DDF7CBE5789A33DD2F374BE1695B2BE5E5E91BECBE88E3E36E0433ECFD5A93EB804913E93A8A1BE031177BE20FF69BD9E1E6BBEFC657B3E1EDA88BEA2A330BE98E1AEBEBD8B4DBE63E2943E1E36943E9994813E1CC58B3EBFF5A03ECF68B9BD3A4C1F3E9046A13E",
      torch_tensor_32_torch.float32: "0x04000000D389EF3DF3F5B43EAAC63B3E8C0F613EE06BFDBD53B72D3E0767263D16ECACBDB3154CBE59254BBE794A8BBE2B0C733E3AB1803E81D124BDB88151BE2CE98B3E0C85673E594BD73C65EE2ABE8D5DA63E660D143E846B89BE2140AD3E1A76893EB5F503BE8D854B3ED6B44DBE53F262BD28B4993E92586F3C290580BEAF02F2BD",
      torch_tensor_32_4_torch.float32: "0x0400000022792DBB9C36423EB1FC94BE1D3885BED6700BBEAB2AC23D578AE5BB40878F3EDE8300BD9799BF3D5DD3DABD1B548EBDC2EFACBE90C56FBE9F3D15BE4C94563C6B200F3E403B593EDE7075BE86A71DBEA77F033EF750963EE70395BD7A75873E1E6B69BD353C193DA1E8A33E20EDA7BEC5EA63BEAC4FB7BD661F0DBE9E669C3E85AA6ABE86A826BE53EF7CBE2089A9BE2D5653BE979A9B3E5E8C213E5F782F3E4952983C7B9C39BE6E01753D4D04A9BE68CC82BE4CA43ABE876C643E5D45543EF68F20BEF20251BCB38B673E12F5B33ECBAF0F3EA6A2433DF2BD723E522B55BE70ED863D65588CBE8AEC7ABEF2053BBE10D0233EFD98113E5B7456BEB8BFDA3DC5BF463E43C836BDCF2B5D3CAAC5A73DAE99603E4ED0AD3E6D7F8BBE1CAD04BEE7480E3EC4FB953E3C869D3E40B99F3E171A903D49699DBE2838053D4B7E62BEA4B3A8BE96D5A03ECBA3893E6492B4BEEC86873DC6F473BD5C4F6EBDC7B925BE65390B3ED06F56BE61B8043EFD15373E2B96813ECB5E073E4529B3BE76DA6ABE77C5343EE58C973DD5358DBE0B7850BE374BAA3EB8F2733EA3DB1DBE3F3DB6BD4D70ACBE123CD0BB775188BE67A18BBEE4959FBCEA6E593D0B4414BE5DD3563E8F505CBE6440A43EE51A783E88A698BE2536B4BD67B0823C8F49533D86BBAB3DFF120E3E4A7DAD3C2AA630BE0E502B3E81A4ADBE2E9556BE1842B5BD975A30BE"
    }
  }
#-}
