# The GPUs and GPU compilers of this machine.
find_program(HIPPERF_HIPCC hipcc HINTS "$ENV{ROCM_PATH}/bin" PATHS /opt/rocm/bin)
find_program(HIPPERF_NVCC nvcc HINTS "$ENV{CUDA_PATH}/bin" PATHS /usr/local/cuda/bin)
if(EXISTS /dev/kfd)
  set(HIPPERF_AMD_GPU TRUE)
endif()
if(EXISTS /dev/nvidiactl)
  set(HIPPERF_NVIDIA_GPU TRUE)
endif()
