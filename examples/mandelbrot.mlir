// Draws the Mandelbrot set as text, with one thread for each character.
//
//   mgpu-run examples/mandelbrot.mlir

!picture = memref<25x72xi32>

// From the points that escape at once to those that never do.
memref.global "private" constant @shades : memref<10xi8> =
    dense<[32, 46, 58, 45, 61, 43, 42, 35, 37, 64]> // " .:-=+*#%@"

func.func private @putchar(i32) -> i32

// How many steps of z = z * z + c, at most 27, keep z within 2 of the origin.
// Kernel outlining copies a function that a kernel calls to the device.
func.func @escape_time(%cx: f64, %cy: f64) -> i32 {
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 27 : i32
  %four = arith.constant 4.0 : f64
  %end:3 = scf.while (%steps = %none, %x = %cx, %y = %cy)
      : (i32, f64, f64) -> (i32, f64, f64) {
    %xx = arith.mulf %x, %x : f64
    %yy = arith.mulf %y, %y : f64
    %norm = arith.addf %xx, %yy : f64
    %near = arith.cmpf ole, %norm, %four : f64
    %early = arith.cmpi ult, %steps, %limit : i32
    %again = arith.andi %near, %early : i1
    %real = arith.subf %xx, %yy : f64
    %xy = arith.mulf %x, %y : f64
    %imaginary = arith.addf %xy, %xy : f64
    scf.condition(%again) %steps, %real, %imaginary : i32, f64, f64
  } do {
  ^bb0(%steps: i32, %real: f64, %imaginary: f64):
    %next = arith.addi %steps, %one : i32
    %x = arith.addf %real, %cx : f64
    %y = arith.addf %imaginary, %cy : f64
    scf.yield %next, %x, %y : i32, f64, f64
  }
  return %end#0 : i32
}

// origin + index * step
func.func @coordinate(%index: index, %origin: f64, %step: f64) -> f64 {
  %integer = arith.index_cast %index : index to i32
  %float = arith.sitofp %integer : i32 to f64
  %offset = arith.mulf %float, %step : f64
  %result = arith.addf %origin, %offset : f64
  return %result : f64
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %rows = arith.constant 25 : index
  %columns = arith.constant 72 : index
  %picture = gpu.alloc host_shared () : !picture

  // A block for each row, and a thread for each column.
  gpu.launch blocks(%row, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%column, %ty, %tz) in (%sx = %columns, %sy = %c1, %sz = %c1) {
    // Change these to look elsewhere. A character is twice as tall as it is wide.
    %left = arith.constant -2.15625 : f64
    %top = arith.constant -1.125 : f64
    %dx = arith.constant 0.04296875 : f64
    %dy = arith.constant 0.09375 : f64
    %x = func.call @coordinate(%column, %left, %dx) : (index, f64, f64) -> f64
    %y = func.call @coordinate(%row, %top, %dy) : (index, f64, f64) -> f64
    %steps = func.call @escape_time(%x, %y) : (f64, f64) -> i32
    memref.store %steps, %picture[%row, %column] : !picture
    gpu.terminator
  }

  %shades = memref.get_global @shades : memref<10xi8>
  %steps_per_shade = arith.constant 3 : i32
  affine.for %row = 0 to 25 {
    affine.for %column = 0 to 72 {
      %steps = memref.load %picture[%row, %column] : !picture
      %level = arith.divui %steps, %steps_per_shade : i32
      %index = arith.index_cast %level : i32 to index
      %shade = memref.load %shades[%index] : memref<10xi8>
      %character = arith.extui %shade : i8 to i32
      %written = func.call @putchar(%character) : (i32) -> i32
    }
    vector.print punctuation <newline>
  }
  gpu.dealloc %picture : !picture
  return
}
