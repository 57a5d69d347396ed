cmake_minimum_required(VERSION 3.22)
project(kernels LANGUAGES NONE)

enable_testing()
find_package(assay 0.1 REQUIRED)
assay_add_cases(kernels CASES cases EXPECTATIONS expectations.txt)
