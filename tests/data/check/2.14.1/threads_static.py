# AOT ID: ['8_inference']
from ctypes import c_void_p, c_long, c_int
import torch
import math
import random
import os
import tempfile
from math import inf, nan
from cmath import nanj
from torch._inductor.hooks import run_intermediate_hooks
from torch._inductor.utils import maybe_profile
from torch._inductor.codegen.memory_planning import _align as align
from torch import device, empty_strided
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.select_algorithm import extern_kernels

aten = torch.ops.aten
inductor_ops = torch.ops.inductor
_quantized = torch.ops._quantized
assert_size_stride = torch._C._dynamo.guards.assert_size_stride
assert_size_stride_grouped = torch._C._dynamo.guards.assert_size_stride_grouped
assert_alignment = torch._C._dynamo.guards.assert_alignment
empty_strided_cpu = torch._C._dynamo.guards._empty_strided_cpu
empty_strided_cpu_pinned = torch._C._dynamo.guards._empty_strided_cpu_pinned
empty_strided_cuda = torch._C._dynamo.guards._empty_strided_cuda
empty_strided_xpu = torch._C._dynamo.guards._empty_strided_xpu
empty_strided_mtia = torch._C._dynamo.guards._empty_strided_mtia
reinterpret_tensor = torch._C._dynamo.guards._reinterpret_tensor
alloc_from_pool = torch.ops.inductor._alloc_from_pool
async_compile = AsyncCompile()
empty_strided_p2p = torch._C._distributed_c10d._SymmetricMemory.empty_strided_p2p


cpp_fused_argmax_sum_0 = async_compile.cpp_pybinding(['const float*', 'int64_t*', 'float*'], r'''
#include <torch/csrc/inductor/cpp_prefix.h>
extern "C"  void  kernel(const float* in_ptr0,
                       int64_t* out_ptr0,
                       float* out_ptr1)
{
    std::atomic<int> inductor_cpu_integer_div_error{0};
    inductor_cpu_integer_div_error_flag = &inductor_cpu_integer_div_error;
    {
        {
            IndexValue<float> tmp_acc0 = IndexValue<float>{0, -std::numeric_limits<float>::infinity()};
            IndexValueVec<float, 1, 2> tmp_acc0_vec = IndexValueVec<float, 1, 2>(-std::numeric_limits<float>::infinity());
            float tmp_acc1 = 0;
            at::vec::Vectorized<float> tmp_acc1_vec = at::vec::Vectorized<float>(0);
            at::vec::Vectorized<float> masked_tmp_acc1_vec = at::vec::Vectorized<float>(0);
            int max_threads = omp_get_max_threads();
            IndexValueVec<float, 1, 2> tmp_acc0_vec_arr[max_threads];
            for (int i = 0; i < max_threads; i++)
            {
                tmp_acc0_vec_arr[i] = IndexValueVec<float, 1, 2>(-std::numeric_limits<float>::infinity());
            }
            IndexValue<float> tmp_acc0_arr[max_threads];
            for (int i = 0; i < max_threads; i++)
            {
                tmp_acc0_arr[i] = IndexValue<float>{0, -std::numeric_limits<float>::infinity()};
            }
            at::vec::Vectorized<float> tmp_acc1_vec_arr[max_threads];
            for (int i = 0; i < max_threads; i++)
            {
                tmp_acc1_vec_arr[i] = at::vec::Vectorized<float>(0);
            }
            float tmp_acc1_arr[max_threads];
            for (int i = 0; i < max_threads; i++)
            {
                tmp_acc1_arr[i] = 0;
            }
            at::vec::Vectorized<float> masked_tmp_acc1_vec_arr[max_threads];
            for (int i = 0; i < max_threads; i++)
            {
                masked_tmp_acc1_vec_arr[i] = at::vec::Vectorized<float>(0);
            }
            #pragma omp parallel
            {
                int tid = omp_get_thread_num();
                IndexValueVec<float, 1, 2> tmp_acc0_vec_local = IndexValueVec<float, 1, 2>(-std::numeric_limits<float>::infinity());
                IndexValue<float> tmp_acc0_local = IndexValue<float>{0, -std::numeric_limits<float>::infinity()};
                CascadeSumHelper<float, 4096> scalar_cascade_helper0(static_cast<int64_t>(c10::div_floor_integer(static_cast<int64_t>(70299L + max_threads), static_cast<int64_t>(max_threads))));
                CascadeSumHelper<at::vec::Vectorized<float>, 4096> cascade_helper0(static_cast<int64_t>(c10::div_floor_integer(static_cast<int64_t>(8786L + max_threads), static_cast<int64_t>(max_threads))));
                CascadeSumHelper<at::vec::Vectorized<float>, 4096> masked_cascade_helper0(static_cast<int64_t>(1L));
                at::vec::Vectorized<float> tmp_acc1_vec_local = at::vec::Vectorized<float>(0);
                float tmp_acc1_local = 0;
                at::vec::Vectorized<float> masked_tmp_acc1_vec_local = at::vec::Vectorized<float>(0);
                #pragma omp for
                for(int64_t x0=static_cast<int64_t>(0L); x0<static_cast<int64_t>(70300L); x0+=static_cast<int64_t>(8L))
                {
                    {
                        if(C10_LIKELY(x0 >= static_cast<int64_t>(0) && x0 < static_cast<int64_t>(70296L)))
                        {
                            auto tmp0 = at::vec::Vectorized<float>::loadu(in_ptr0 + static_cast<int64_t>(x0), static_cast<int64_t>(8));
                            tmp_acc0_vec_local = argmax_combine_vec<float, 1, 2, true>(tmp_acc0_vec_local, tmp0, x0);
                            tmp_acc1_vec_local = cascade_sum_combine(tmp0, &cascade_helper0);
                        }
                        if(C10_UNLIKELY(x0 >= static_cast<int64_t>(70296L) && x0 < static_cast<int64_t>(70300L)))
                        {
                            auto tmp0 = at::vec::Vectorized<float>::loadu(in_ptr0 + static_cast<int64_t>(x0), static_cast<int64_t>(4L));
                            tmp_acc0_vec_local = argmax_combine_vec<float, 1, 2, true>(tmp_acc0_vec_local, tmp0, x0, static_cast<int64_t>(4L));
                            masked_tmp_acc1_vec_local = cascade_sum_combine(tmp0, static_cast<int64_t>(4L), &masked_cascade_helper0);
                        }
                    }
                }
                tmp_acc0_vec_arr[tid] = tmp_acc0_vec_local;
                tmp_acc0_arr[tid] = tmp_acc0_local;
                tmp_acc1_local = cascade_sum_final(&scalar_cascade_helper0);
                tmp_acc1_vec_local = cascade_sum_final(&cascade_helper0);
                masked_tmp_acc1_vec_local = cascade_sum_final(&masked_cascade_helper0);
                tmp_acc1_vec_arr[tid] = tmp_acc1_vec_local;
                tmp_acc1_arr[tid] = tmp_acc1_local;
                masked_tmp_acc1_vec_arr[tid] = masked_tmp_acc1_vec_local;
            }
            for (int tid = 0; tid < max_threads; tid++)
            {
                tmp_acc0_vec = argmax_combine_vec<float, 1, 2>(tmp_acc0_vec, tmp_acc0_vec_arr[tid]);
            }
            for (int tid = 0; tid < max_threads; tid++)
            {
                tmp_acc0 = argmax_combine(tmp_acc0, tmp_acc0_arr[tid]);
            }
            for (int tid = 0; tid < max_threads; tid++)
            {
                tmp_acc1_vec = tmp_acc1_vec + tmp_acc1_vec_arr[tid];
            }
            for (int tid = 0; tid < max_threads; tid++)
            {
                tmp_acc1 = tmp_acc1 + tmp_acc1_arr[tid];
            }
            for (int tid = 0; tid < max_threads; tid++)
            {
                masked_tmp_acc1_vec = masked_tmp_acc1_vec + masked_tmp_acc1_vec_arr[tid];
            }
            tmp_acc0 = argmax_combine(tmp_acc0, argmax_vec_reduce_all(tmp_acc0_vec));
            out_ptr0[static_cast<int64_t>(0L)] = static_cast<int64_t>(tmp_acc0.index);
            tmp_acc1 = tmp_acc1 + at::vec::vec_reduce_all<float, 1>([](at::vec::Vectorized<float>& x, at::vec::Vectorized<float>& y) { return x + y; }, tmp_acc1_vec + masked_tmp_acc1_vec);
            out_ptr1[static_cast<int64_t>(0L)] = static_cast<float>(tmp_acc1);
        }
    }
    inductor_cpu_integer_div_error_flag = nullptr;
    inductor_cpu_throw_if_integer_div_error(inductor_cpu_integer_div_error);
}
''')


async_compile.wait(globals())
del async_compile

class Runner:
    def __init__(self, partitions):
        self.partitions = partitions

    def recursively_apply_fns(self, fns):
        new_callables = []
        for fn, c in zip(fns, self.partitions):
            new_callables.append(fn(c))
        self.partitions = new_callables

    def call(self, args):
        arg0_1, = args
        args.clear()
        assert_size_stride(arg0_1, (190, 370), (370, 1), 'input')
        buf0 = empty_strided_cpu((), (), torch.int64)
        buf1 = empty_strided_cpu((), (), torch.float32)
        cpp_fused_argmax_sum_0(arg0_1, buf0, buf1)
        del arg0_1
        return (buf0, buf1, )

runner = Runner(partitions=[])
call = runner.call
recursively_apply_fns = runner.recursively_apply_fns


def get_args():
    from torch._dynamo.testing import rand_strided
    arg0_1 = rand_strided((190, 370), (370, 1), device='cpu', dtype=torch.float32)
    return [arg0_1]


def benchmark_compiled_module(args, times=10, repeat=10):
    from torch._inductor.utils import print_performance
    fn = lambda: call(list(args))
    return print_performance(fn, times=times, repeat=repeat, device='cpu')


if __name__ == "__main__":
    from torch._inductor.wrapper_benchmark import compiled_module_main
    args = get_args()
    compiled_module_main('None', lambda times, repeat: benchmark_compiled_module(args, times=times, repeat=repeat))
