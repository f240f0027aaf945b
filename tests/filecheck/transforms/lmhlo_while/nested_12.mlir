// RUN: xdsl-opt %s -p lmhlo-to-tfrt-while -o %t
// RUN: grep -c "tfrt.while" %t | filecheck %s --check-prefix=LOOPS --match-full-lines
// RUN: grep -c "func @while_" %t | filecheck %s --check-prefix=FUNCTIONS --match-full-lines

// LOOPS: 12
// FUNCTIONS: 24

func.func @main(%p: memref<i1>) {
  "lmhlo.while"(%p) ({
    "lmhlo.terminator"() : () -> ()
  }, {
    "lmhlo.while"(%p) ({
      "lmhlo.terminator"() : () -> ()
    }, {
      "lmhlo.while"(%p) ({
        "lmhlo.terminator"() : () -> ()
      }, {
        "lmhlo.while"(%p) ({
          "lmhlo.terminator"() : () -> ()
        }, {
          "lmhlo.while"(%p) ({
            "lmhlo.terminator"() : () -> ()
          }, {
            "lmhlo.while"(%p) ({
              "lmhlo.terminator"() : () -> ()
            }, {
              "lmhlo.while"(%p) ({
                "lmhlo.terminator"() : () -> ()
              }, {
                "lmhlo.while"(%p) ({
                  "lmhlo.terminator"() : () -> ()
                }, {
                  "lmhlo.while"(%p) ({
                    "lmhlo.terminator"() : () -> ()
                  }, {
                    "lmhlo.while"(%p) ({
                      "lmhlo.terminator"() : () -> ()
                    }, {
                      "lmhlo.while"(%p) ({
                        "lmhlo.terminator"() : () -> ()
                      }, {
                        "lmhlo.while"(%p) ({
                          "lmhlo.terminator"() : () -> ()
                        }, {
                          "lmhlo.terminator"() : () -> ()
                        }) : (memref<i1>) -> ()
                        "lmhlo.terminator"() : () -> ()
                      }) : (memref<i1>) -> ()
                      "lmhlo.terminator"() : () -> ()
                    }) : (memref<i1>) -> ()
                    "lmhlo.terminator"() : () -> ()
                  }) : (memref<i1>) -> ()
                  "lmhlo.terminator"() : () -> ()
                }) : (memref<i1>) -> ()
                "lmhlo.terminator"() : () -> ()
              }) : (memref<i1>) -> ()
              "lmhlo.terminator"() : () -> ()
            }) : (memref<i1>) -> ()
            "lmhlo.terminator"() : () -> ()
          }) : (memref<i1>) -> ()
          "lmhlo.terminator"() : () -> ()
        }) : (memref<i1>) -> ()
        "lmhlo.terminator"() : () -> ()
      }) : (memref<i1>) -> ()
      "lmhlo.terminator"() : () -> ()
    }) : (memref<i1>) -> ()
    "lmhlo.terminator"() : () -> ()
  }) : (memref<i1>) -> ()
  "func.return"() : () -> ()
}
