<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="assay" tests="2" failures="0" errors="0" time="0.298">
  <testsuite name="gcc-16.2" tests="2" failures="0" errors="0" skipped="2" time="0.298">
    <properties>
      <property name="torch" value="2.14.1"/>
      <property name="compiler" value="g++ (conda-forge gcc 16.2.0-7) 16.2.0"/>
      <property name="isa" value="avx2"/>
    </properties>
    <testcase classname="gcc-16.2.cases" name="test_smallest_dynamic_shapes_cpu[uint8]" time="0.181">
      <skipped type="xfail" message="xfail mismatch: output differs in 3 of 3 elements; at [0] eager gives 3 and compiled 1"></skipped>
    </testcase>
    <testcase classname="gcc-16.2.cases" name="test_wrong_dynamic_shapes_cpu[float32]" time="0.117">
      <skipped type="xfail" message="xfail mismatch: output differs in 19 of 19 elements; at [11] eager gives 3 and compiled 2"></skipped>
    </testcase>
  </testsuite>
</testsuites>
