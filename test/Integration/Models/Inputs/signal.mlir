#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
#map2 = affine_map<(d0, d1, d2) -> (d0, 0, 0)>
#map3 = affine_map<(d0, d1, d2) -> (d1, 0)>
#map4 = affine_map<(d0, d1, d2) -> (d2)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map7 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map8 = affine_map<(d0, d1, d2) -> (0, 0, 0)>
#map9 = affine_map<(d0, d1, d2) -> ()>
#map10 = affine_map<() -> ()>
module {
  func.func @forward(%arg0: tensor<2x3x40xf32>) -> tensor<2x6x18xf32> {
    %c18 = arith.constant 18 : index
    %c6 = arith.constant 6 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c2_i64 = arith.constant 2 : i64
    %c-2_i64 = arith.constant -2 : i64
    %c0_i64 = arith.constant 0 : i64
    %c40_i64 = arith.constant 40 : i64
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 2.150000e+02 : f64
    %cst_2 = arith.constant dense_resource<torch_tensor_6_torch.float32_1> : tensor<6xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_6_6_3_torch.float32> : tensor<6x6x3xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_6_3_5_torch.float32> : tensor<6x3x5xf32>
    %cst_6 = arith.constant 2.000000e+01 : f32
    %c17 = arith.constant 17 : index
    %cst_7 = arith.constant 2.160000e+02 : f64
    %c3_i64 = arith.constant 3 : i64
    %cst_8 = arith.constant 0.000000e+00 : f32
    %cst_9 = arith.constant dense<39> : tensor<i64>
    %0 = tensor.empty() : tensor<44xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<44xi64>) {
    ^bb0(%out: i64):
      %48 = linalg.index 0 : index
      %49 = arith.index_cast %48 : index to i64
      %50 = arith.addi %49, %c-2_i64 : i64
      linalg.yield %50 : i64
    } -> tensor<44xi64>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%1 : tensor<44xi64>) outs(%0 : tensor<44xi64>) {
    ^bb0(%in: i64, %out: i64):
      %48 = math.absi %in : i64
      linalg.yield %48 : i64
    } -> tensor<44xi64>
    %3 = linalg.generic {indexing_maps = [#map1, #map, #map], iterator_types = ["parallel"]} ins(%cst_9, %2 : tensor<i64>, tensor<44xi64>) outs(%0 : tensor<44xi64>) {
    ^bb0(%in: i64, %in_13: i64, %out: i64):
      %48 = arith.subi %in, %in_13 : i64
      linalg.yield %48 : i64
    } -> tensor<44xi64>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%3 : tensor<44xi64>) outs(%0 : tensor<44xi64>) {
    ^bb0(%in: i64, %out: i64):
      %48 = math.absi %in : i64
      linalg.yield %48 : i64
    } -> tensor<44xi64>
    %5 = linalg.generic {indexing_maps = [#map1, #map, #map], iterator_types = ["parallel"]} ins(%cst_9, %4 : tensor<i64>, tensor<44xi64>) outs(%0 : tensor<44xi64>) {
    ^bb0(%in: i64, %in_13: i64, %out: i64):
      %48 = arith.subi %in, %in_13 : i64
      linalg.yield %48 : i64
    } -> tensor<44xi64>
    %6 = tensor.empty() : tensor<3xi64>
    %7 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%6 : tensor<3xi64>) {
    ^bb0(%out: i64):
      %48 = linalg.index 0 : index
      %49 = arith.index_cast %48 : index to i64
      linalg.yield %49 : i64
    } -> tensor<3xi64>
    %expanded = tensor.expand_shape %7 [[0, 1]] output_shape [3, 1] : tensor<3xi64> into tensor<3x1xi64>
    %8 = tensor.empty() : tensor<2xi64>
    %9 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%8 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %48 = linalg.index 0 : index
      %49 = arith.index_cast %48 : index to i64
      linalg.yield %49 : i64
    } -> tensor<2xi64>
    %expanded_10 = tensor.expand_shape %9 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xi64> into tensor<2x1x1xi64>
    %10 = tensor.empty() : tensor<2x3x44xf32>
    %11 = linalg.generic {indexing_maps = [#map2, #map3, #map4, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_10, %expanded, %5 : tensor<2x1x1xi64>, tensor<3x1xi64>, tensor<44xi64>) outs(%10 : tensor<2x3x44xf32>) {
    ^bb0(%in: i64, %in_13: i64, %in_14: i64, %out: f32):
      %48 = arith.cmpi slt, %in, %c0_i64 : i64
      %49 = arith.addi %in, %c2_i64 : i64
      %50 = arith.select %48, %49, %in : i64
      %51 = arith.index_cast %50 : i64 to index
      %52 = arith.cmpi slt, %in_13, %c0_i64 : i64
      %53 = arith.addi %in_13, %c3_i64 : i64
      %54 = arith.select %52, %53, %in_13 : i64
      %55 = arith.index_cast %54 : i64 to index
      %56 = arith.cmpi slt, %in_14, %c0_i64 : i64
      %57 = arith.addi %in_14, %c40_i64 : i64
      %58 = arith.select %56, %57, %in_14 : i64
      %59 = arith.index_cast %58 : i64 to index
      %extracted = tensor.extract %arg0[%51, %55, %59] : tensor<2x3x40xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x44xf32>
    %12 = tensor.empty() : tensor<2x6x40xf32>
    %broadcasted = linalg.broadcast ins(%cst_4 : tensor<6xf32>) outs(%12 : tensor<2x6x40xf32>) dimensions = [0, 2] 
    %13 = linalg.conv_1d_ncw_fcw {dilations = dense<1> : vector<1xi64>, strides = dense<1> : vector<1xi64>} ins(%11, %cst_5 : tensor<2x3x44xf32>, tensor<6x3x5xf32>) outs(%broadcasted : tensor<2x6x40xf32>) -> tensor<2x6x40xf32>
    %14 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13 : tensor<2x6x40xf32>) outs(%12 : tensor<2x6x40xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.exp %in : f32
      linalg.yield %48 : f32
    } -> tensor<2x6x40xf32>
    %15 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14 : tensor<2x6x40xf32>) outs(%12 : tensor<2x6x40xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.log1p %in : f32
      linalg.yield %48 : f32
    } -> tensor<2x6x40xf32>
    %16 = tensor.empty() : tensor<2x6x40xi1>
    %17 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13 : tensor<2x6x40xf32>) outs(%16 : tensor<2x6x40xi1>) {
    ^bb0(%in: f32, %out: i1):
      %48 = arith.cmpf ogt, %in, %cst_6 : f32
      linalg.yield %48 : i1
    } -> tensor<2x6x40xi1>
    %18 = linalg.generic {indexing_maps = [#map5, #map5, #map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17, %13, %15 : tensor<2x6x40xi1>, tensor<2x6x40xf32>, tensor<2x6x40xf32>) outs(%12 : tensor<2x6x40xf32>) {
    ^bb0(%in: i1, %in_13: f32, %in_14: f32, %out: f32):
      %48 = arith.select %in, %in_13, %in_14 : f32
      linalg.yield %48 : f32
    } -> tensor<2x6x40xf32>
    %19 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18 : tensor<2x6x40xf32>) outs(%12 : tensor<2x6x40xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = math.tanh %in : f32
      linalg.yield %48 : f32
    } -> tensor<2x6x40xf32>
    %20 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13, %19 : tensor<2x6x40xf32>, tensor<2x6x40xf32>) outs(%12 : tensor<2x6x40xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %48 = arith.mulf %in, %in_13 : f32
      linalg.yield %48 : f32
    } -> tensor<2x6x40xf32>
    %21 = tensor.empty() : tensor<2x6x18xf32>
    %broadcasted_11 = linalg.broadcast ins(%cst_2 : tensor<6xf32>) outs(%21 : tensor<2x6x18xf32>) dimensions = [0, 2] 
    %22 = linalg.conv_1d_ncw_fcw {dilations = dense<2> : vector<1xi64>, strides = dense<2> : vector<1xi64>} ins(%20, %cst_3 : tensor<2x6x40xf32>, tensor<6x6x3xf32>) outs(%broadcasted_11 : tensor<2x6x18xf32>) -> tensor<2x6x18xf32>
    %23 = bufferization.to_buffer %22 : tensor<2x6x18xf32> to memref<2x6x18xf32>
    %24 = linalg.fill ins(%cst_8 : f32) outs(%21 : tensor<2x6x18xf32>) -> tensor<2x6x18xf32>
    %alloc = memref.alloc() : memref<2x6x18xf32>
    %25 = bufferization.to_tensor %alloc : memref<2x6x18xf32> to tensor<2x6x18xf32>
    scf.for %arg1 = %c0 to %c2 step %c1 {
      scf.for %arg2 = %c0 to %c6 step %c1 {
        scf.for %arg3 = %c0 to %c18 step %c1 {
          %48 = arith.cmpi eq, %arg3, %c0 : index
          scf.if %48 {
            %49 = memref.load %23[%arg1, %arg2, %arg3] : memref<2x6x18xf32>
            memref.store %49, %alloc[%arg1, %arg2, %arg3] : memref<2x6x18xf32>
          } else {
            %49 = arith.subi %arg3, %c1 : index
            %50 = memref.load %alloc[%arg1, %arg2, %49] : memref<2x6x18xf32>
            %51 = memref.load %23[%arg1, %arg2, %arg3] : memref<2x6x18xf32>
            %52 = arith.addf %50, %51 : f32
            memref.store %52, %alloc[%arg1, %arg2, %arg3] : memref<2x6x18xf32>
          }
        }
      }
    }
    %26 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%25 : tensor<2x6x18xf32>) outs(%24 : tensor<2x6x18xf32>) {
    ^bb0(%in: f32, %out: f32):
      %48 = linalg.index 0 : index
      %49 = linalg.index 1 : index
      %50 = linalg.index 2 : index
      %51 = arith.subi %c17, %50 : index
      %extracted = tensor.extract %25[%48, %49, %51] : tensor<2x6x18xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x6x18xf32>
    %27 = tensor.empty() : tensor<2x18xi64>
    %28 = linalg.fill ins(%c0_i64 : i64) outs(%27 : tensor<2x18xi64>) -> tensor<2x18xi64>
    %29 = tensor.empty() : tensor<2x18xf32>
    %30 = linalg.fill ins(%cst : f32) outs(%29 : tensor<2x18xf32>) -> tensor<2x18xf32>
    %31:2 = linalg.generic {indexing_maps = [#map5, #map6, #map6], iterator_types = ["parallel", "reduction", "parallel"]} ins(%22 : tensor<2x6x18xf32>) outs(%30, %28 : tensor<2x18xf32>, tensor<2x18xi64>) {
    ^bb0(%in: f32, %out: f32, %out_13: i64):
      %48 = linalg.index 1 : index
      %49 = arith.index_cast %48 : index to i64
      %50 = arith.maximumf %in, %out : f32
      %51 = arith.cmpf ogt, %in, %out : f32
      %52 = arith.select %51, %49, %out_13 : i64
      linalg.yield %50, %52 : f32, i64
    } -> (tensor<2x18xf32>, tensor<2x18xi64>)
    %expanded_12 = tensor.expand_shape %31#1 [[0, 1], [2]] output_shape [2, 1, 18] : tensor<2x18xi64> into tensor<2x1x18xi64>
    %32 = linalg.generic {indexing_maps = [#map5, #map7, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26, %expanded_12 : tensor<2x6x18xf32>, tensor<2x1x18xi64>) outs(%21 : tensor<2x6x18xf32>) {
    ^bb0(%in: f32, %in_13: i64, %out: f32):
      %48 = arith.sitofp %in_13 : i64 to f32
      %49 = arith.addf %in, %48 : f32
      linalg.yield %49 : f32
    } -> tensor<2x6x18xf32>
    %33 = tensor.empty() : tensor<2x6x18xf64>
    %34 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22 : tensor<2x6x18xf32>) outs(%33 : tensor<2x6x18xf64>) {
    ^bb0(%in: f32, %out: f64):
      %48 = arith.extf %in : f32 to f64
      linalg.yield %48 : f64
    } -> tensor<2x6x18xf64>
    %35 = tensor.empty() : tensor<1x1x1xf64>
    %36 = linalg.fill ins(%cst_0 : f64) outs(%35 : tensor<1x1x1xf64>) -> tensor<1x1x1xf64>
    %37 = linalg.generic {indexing_maps = [#map5, #map8], iterator_types = ["reduction", "reduction", "reduction"]} ins(%34 : tensor<2x6x18xf64>) outs(%36 : tensor<1x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.addf %in, %out : f64
      linalg.yield %48 : f64
    } -> tensor<1x1x1xf64>
    %38 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%37 : tensor<1x1x1xf64>) outs(%35 : tensor<1x1x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.divf %in, %cst_7 : f64
      linalg.yield %48 : f64
    } -> tensor<1x1x1xf64>
    %39 = linalg.generic {indexing_maps = [#map5, #map8, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%34, %38 : tensor<2x6x18xf64>, tensor<1x1x1xf64>) outs(%33 : tensor<2x6x18xf64>) {
    ^bb0(%in: f64, %in_13: f64, %out: f64):
      %48 = arith.subf %in, %in_13 : f64
      linalg.yield %48 : f64
    } -> tensor<2x6x18xf64>
    %40 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%39, %39 : tensor<2x6x18xf64>, tensor<2x6x18xf64>) outs(%33 : tensor<2x6x18xf64>) {
    ^bb0(%in: f64, %in_13: f64, %out: f64):
      %48 = arith.mulf %in, %in_13 : f64
      linalg.yield %48 : f64
    } -> tensor<2x6x18xf64>
    %41 = tensor.empty() : tensor<f64>
    %42 = linalg.fill ins(%cst_0 : f64) outs(%41 : tensor<f64>) -> tensor<f64>
    %43 = linalg.generic {indexing_maps = [#map5, #map9], iterator_types = ["reduction", "reduction", "reduction"]} ins(%40 : tensor<2x6x18xf64>) outs(%42 : tensor<f64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.addf %in, %out : f64
      linalg.yield %48 : f64
    } -> tensor<f64>
    %44 = linalg.generic {indexing_maps = [#map10, #map10], iterator_types = []} ins(%43 : tensor<f64>) outs(%41 : tensor<f64>) {
    ^bb0(%in: f64, %out: f64):
      %48 = arith.divf %in, %cst_1 : f64
      linalg.yield %48 : f64
    } -> tensor<f64>
    %45 = tensor.empty() : tensor<f32>
    %46 = linalg.generic {indexing_maps = [#map10, #map10], iterator_types = []} ins(%44 : tensor<f64>) outs(%45 : tensor<f32>) {
    ^bb0(%in: f64, %out: f32):
      %48 = arith.truncf %in : f64 to f32
      linalg.yield %48 : f32
    } -> tensor<f32>
    %47 = linalg.generic {indexing_maps = [#map5, #map9, #map5], iterator_types = ["parallel", "parallel", "parallel"]} ins(%32, %46 : tensor<2x6x18xf32>, tensor<f32>) outs(%21 : tensor<2x6x18xf32>) {
    ^bb0(%in: f32, %in_13: f32, %out: f32):
      %48 = arith.addf %in, %in_13 : f32
      linalg.yield %48 : f32
    } -> tensor<2x6x18xf32>
    memref.dealloc %alloc : memref<2x6x18xf32>
    return %47 : tensor<2x6x18xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32_1: "0x04000000E0250CBE70EF283E3385ADBD6C954B3EF78DAE3DAE7FF43C",
      torch_tensor_6_6_3_torch.float32: "0x040000004907F13D31114A3DC7473CBEB2FA0ABEF40E633ED0A1223E2F7AD2BD55FC72BD11EB65BEB7D28ABBF4C135BE892C3ABEDAC754BC9CF4103D0FB0C5BD93370F3E60E012BE86005B3E4367253EB6884BBE314870BD8A402E3CB5DB0C3D08FA643DAA6EBD3DB851673C3888EBBDBE6AE43D028667BE1F0E0FBE75AD71BD7523EBBDF6DEA8BDBBD245BEEB5C4DBD475E4E3DB93C1DBEAD2E46BCF2C62C3E857EC6BC27A7D63B0493A6BCE862433D3577193E63A0643ECB46193E4D26653ED8A48BBC6ED158BE81D8E4BDBA57243E0345C8BAEFEEEFBDD2F438BE5DE061BE86B54BBE74D343BDE05C043E187D023E41C668BE348E163EA4DD3CBE6B1A4CBDA2BAC3BD33F539BD718E3DBD669558BE0B6650BE2D1217BD60C3473B6A49DBBDEED6B53DBF3C59BE2D4F82BC8341543E9BE5C4BDB2F2593E77D1AE3D32D159BE10B5183EE3CFDEBC1D7DD7BDED00413E890A43BE3331CF3CD7214ABD8B5B2C3E87BF863DDDF2E73DEC79AA3DBD2968BD5B094BBD4AE646BE6EC7023E44A23F3ED724253EDE3F2ABEC33B2C3C6C242ABE48DD04BE2BA40CBE70F7A43D3ED40FBE4981A8BBD774223CED951B3EBD7236BE2CB225BE",
      torch_tensor_6_torch.float32: "0x04000000AED9C13D00B5053EF9453D3E91B8C53D42D782BE3D832BBE",
      torch_tensor_6_3_5_torch.float32: "0x04000000B15FFDBA57D50D3E0C9C59BE3F9442BE92AACBBD9ECC8D3DF2A1A7BBF4A2513E55B5BBBCC1EC8B3DC2CE9FBD57E24FBD0A977CBEC21A2FBEE1FAD9BDE1B41C3CC10CD13DB7A41E3EA33E33BEDB44E6BDE910C03D0C8D5B3E94A659BDB3D9453EF8762ABD77D0DF3C6B676F3EA34575BE757226BE20DF85BD721FCEBD2570643E3A602BBE876BF3BDAFB738BE679F77BEA5561ABE2446633ED7F4EB3D3425003ECD7A5E3C228D07BE42ED323D66DD76BE1B0B3FBECC4D08BE37D1263E52051B3E2E84EABDF3A318BCDA18293E186C833E2BDED13D32DF0E3D1046313E42AD1BBEFF12453DC7FC4CBEBC3F37BE1C9508BE8A43EF3DB0A8D43D8D9D1CBE6AC09F3D5425113E3C7C05BD4385213C000C753D5E06243E04DF7D3EE1BF4BBE38C9C1BDFAD1CF3D9B105B3E3C14663E934A693E6E79523DF4E965BE4F94C23C476825BE966776BEDFE96A3E2C09493EFCDE83BE2EF3453D0F2932BD7A092EBDD00EF2BD9759CB3D3C9A1CBE"
    }
  }
#-}
