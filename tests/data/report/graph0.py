# Shaped like Inductor's output, and cut down to what a report shows.
import torch
from torch._inductor.async_compile import AsyncCompile

async_compile = AsyncCompile()

cpp_fused_neg_0 = async_compile.cpp_pybinding(['const float*', 'float*', 'const int64_t'], r'''
extern "C" void kernel(const float* in_ptr0, float* out_ptr0, const int64_t ks0, const int64_t ks1)
{
    for(int64_t x0=0L; x0<ks0; x0+=1L)
    {
        for(int64_t x1=0L; x1<4L; x1+=1L)
        {
            out_ptr0[x1 + 4L*x0] = -in_ptr0[x1 + 4L*x0];
        }
    }
    for(int64_t x0=0L; x0<ks1; x0+=1L) out_ptr0[x0] += tmp7;
}
''')

def call(args):
    cpp_fused_neg_0(*args)
