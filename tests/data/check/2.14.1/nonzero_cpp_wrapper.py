

import torch
from torch._inductor.codecache import CppWrapperCodeCache

cpp_wrapper_src = (
r"""
#include <torch/csrc/inductor/cpp_wrapper/cpu.h>
extern "C"  void  cpp_fused_mul_0(const int64_t* in_ptr0,
                       int64_t* out_ptr0,
                       const int64_t ks0);
CACHE_TORCH_DTYPE(int64);
CACHE_TORCH_DEVICE(cpu);

void inductor_entry_impl(
    AtenTensorHandle*
        input_handles, // array of input AtenTensorHandle; handles
                        // are stolen; the array itself is borrowed
    AtenTensorHandle*
        output_handles  // array for writing output AtenTensorHandle; handles
                        // will be stolen by the caller; the array itself is
                        // borrowed)
) {
    py::gil_scoped_release_simple release;
    auto inputs = steal_from_raw_handles_to_raii_handles(input_handles, 3);
    int64_t arg0_1;
    AOTI_TORCH_ERROR_CODE_CHECK(aoti_torch_item_int64(inputs[0], &arg0_1));
    int64_t arg1_1;
    AOTI_TORCH_ERROR_CODE_CHECK(aoti_torch_item_int64(inputs[1], &arg1_1));
    auto arg2_1 = std::move(inputs[2]);
    int64_t s77 = arg0_1;
    int64_t s27 = arg1_1;
    assert_size_stride(arg2_1, {s77, s27}, {s27, 1L}, "input");
    // Topologically Sorted Source Nodes: [nonzero], Original ATen: [aten.nonzero]
    AtenTensorHandle buf0_handle;
    AOTI_TORCH_ERROR_CODE_CHECK(aoti_torch_cpu_nonzero(arg2_1, &buf0_handle));
    RAIIAtenTensorHandle buf0(buf0_handle);
    auto u0 = buf0.size(0);
    assert_size_stride(buf0, {u0, 2L}, {1L, u0}, "torch.ops.aten.nonzero.default", cached_torch_dtype_int64, "torch.int64");
    arg2_1.reset();
    if (!(u0 >= 0L)) { throw std::runtime_error("Expected u0 >= 0 but received " + std::to_string(u0)); }
    if (!(u0 <= 9223372036854775806L)) { throw std::runtime_error("Expected u0 <= 9223372036854775806 but received " + std::to_string(u0)); }
    const int64_t int_array_0[] = {u0, 2L};
    static constexpr int64_t int_array_1[] = {2L, 1L};
    AtenTensorHandle buf3_handle;
    AOTI_TORCH_ERROR_CODE_CHECK(aoti_torch_empty_strided(2, int_array_0, int_array_1, cached_torch_dtype_int64, cached_torch_device_type_cpu,  0, &buf3_handle));
    RAIIAtenTensorHandle buf3(buf3_handle);
    cpp_fused_mul_0((const int64_t*)(buf0.data_ptr()), (int64_t*)(buf3.data_ptr()), u0);
    output_handles[0] = buf3.release();
} // inductor_entry_impl

#include <torch/csrc/inductor/cpp_prefix.h>
extern "C"  void  cpp_fused_mul_0(const int64_t* in_ptr0,
                       int64_t* out_ptr0,
                       const int64_t ks0)
{
    std::atomic<int> inductor_cpu_integer_div_error{0};
    inductor_cpu_integer_div_error_flag = &inductor_cpu_integer_div_error;
    {
        #pragma GCC ivdep
        for(int64_t x0=static_cast<int64_t>(0L); x0<static_cast<int64_t>(ks0); x0+=static_cast<int64_t>(1L))
        {
            #pragma GCC ivdep
            for(int64_t x1=static_cast<int64_t>(0L); x1<static_cast<int64_t>(2L); x1+=static_cast<int64_t>(1L))
            {
                {
                    {
                        auto tmp0 = in_ptr0[static_cast<int64_t>(x0 + ks0*x1)];
                        auto tmp1 = static_cast<int64_t>(2);
                        auto tmp2 = int64_t(static_cast<std::make_unsigned_t<int64_t>>(tmp0) * static_cast<std::make_unsigned_t<int64_t>>(tmp1));
                        out_ptr0[static_cast<int64_t>(x1 + 2L*x0)] = tmp2;
                    }
                }
            }
        }
    }
    inductor_cpu_integer_div_error_flag = nullptr;
    inductor_cpu_throw_if_integer_div_error(inductor_cpu_integer_div_error);
}
"""
)

inductor_entry = CppWrapperCodeCache.load_pybinding(
    argtypes=["std::vector<AtenTensorHandle>"],
    main_code=cpp_wrapper_src,
    device_type="cpu",
    needs_vec_isa=True,
    kernel_needs_vec_isa=None,
    num_outputs=1,
    kernel_code=None,
    extra_flags=(),
)

def _wrap_func(f):
    def g(args):

        python_only_input_indices = set()
        input_tensors = []
        input_handle_positions = []
        # Preserve graph input slots: Python-only inputs stay None
        # and are unpacked as nullptrs by the JIT cpp wrapper.
        input_handles = [None] * len(args)
        for idx, arg in enumerate(args):
            if idx in python_only_input_indices:
                continue
            input_handle_positions.append(idx)
            input_tensors.append(
                arg if isinstance(arg, torch.Tensor) else torch.tensor(arg, device='cpu')
            )

        packed_input_handles = torch._C._aoti.unsafe_alloc_void_ptrs_from_tensors(input_tensors)
        for idx, handle in zip(input_handle_positions, packed_input_handles):
            input_handles[idx] = handle

        args.clear()
        del input_handle_positions
        del packed_input_handles
        del input_tensors

        output_handles = f(input_handles)
        output_tensors = torch._C._aoti.alloc_tensors_by_stealing_from_void_ptrs(output_handles)
        return output_tensors

    return g

call = _wrap_func(inductor_entry)


def get_args():
    from torch._dynamo.testing import rand_strided
    arg0_1 = 19
    arg1_1 = 37
    arg2_1 = rand_strided((19, 37), (37, 1), device='cpu', dtype=torch.float32)
    return [arg0_1, arg1_1, arg2_1]


def benchmark_compiled_module(args, times=10, repeat=10):
    from torch._inductor.utils import print_performance
    fn = lambda: call(list(args))
    return print_performance(fn, times=times, repeat=repeat, device='cpu')


if __name__ == "__main__":
    from torch._inductor.wrapper_benchmark import compiled_module_main
    args = get_args()
    compiled_module_main('None', lambda times, repeat: benchmark_compiled_module(args, times=times, repeat=repeat))
