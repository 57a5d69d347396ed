k = async_compile.cpp_pybinding(['const int64_t*', 'float*', 'const int64_t'], r'''
extern "C" void kernel(const int64_t* in_ptr0, float* out_ptr0, const int64_t ks0)
{
    #pragma omp parallel num_threads(2)
    {
        #pragma omp for
        for(int64_t x0=0L; x0<std::floor(0.5*ks0); x0+=8L)
        {
            auto tmp0 = at::vec::VectorizedN<int64_t,2>::loadu(in_ptr0 + x0, std::min(8L, ks0 - x0));
            auto tmp1 = [&] { std::array<int64_t, 8> tmpbuf; tmp0.store(tmpbuf.data(), 8); return tmpbuf; }();
            TORCH_CHECK(at::vec::VecMask<int64_t,2>(tmp0 < at::vec::VectorizedN<int64_t,2>(ks0)).all_masked(), "");
            for (long i = 0; i < 8; i++) { if (x0 % 3 != 0) out_ptr0[tmp1[i] < 0 ? 0 : tmp1[i]] = 1.0; }
            transpose_mxn<float,2,2,false>(out_ptr0, 2, out_ptr0 + c10::div_floor_integer(x0, 4L), 2);
        }
    }
}
''')
def call(args):
    arg0_1, = args
    assert_size_stride(arg0_1, (s33, ), (1, ))
    buf0 = empty_strided_cpu((s33, ), (1, ), torch.float32)
    buf1 = reinterpret_tensor(buf0, (s33, ), (1, ), 0); del buf0  # reuse
    k(arg0_1, buf1, s33)
    return (buf1, )
