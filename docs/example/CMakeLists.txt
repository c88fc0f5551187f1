cmake_minimum_required(VERSION 3.24)
project(my_benchmarks CXX)

find_package(hipperf 0.1 REQUIRED)
enable_testing()
hipperf_add_benchmarks(.)
