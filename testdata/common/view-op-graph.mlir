// RUN: pyrepro-opt --view-op-graph %s -o %t 2>&1 | FileCheck %s

// CHECK: digraph G {
// CHECK: [[ARG:v[0-9]+]] [label = "arg0: i1"];
// CHECK: [[ASSERT:v[0-9]+]] [shape = box, label = "cf.assert\nmsg = \"\\22];&amp;\""];
// CHECK: [[ARG]] -> [[ASSERT]];
func.func @f(%c: i1) {
  cf.assert %c, "\"];&"
  return
}
