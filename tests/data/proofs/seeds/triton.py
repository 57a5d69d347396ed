k = async_compile.triton('k', '''
@triton_heuristics.pointwise(triton_meta={'signature': {'in_ptr0': '*i64', 'xnumel': 'i32'}})
@triton.jit
def k(in_ptr0, xnumel, XBLOCK : tl.constexpr):
    xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:]
    for r in tl.range(0, xnumel, XBLOCK):
        tmp0 = tl.load(in_ptr0 + (xindex // 2), xindex < xnumel, other=0).to(tl.int32)
        tl.device_assert(((0 <= tmp0) & (tmp0 < xnumel)) | ~(r > 1), "")
        if r > 1:
            tl.store(in_ptr0 + tl.where(tmp0 < 0, 0, tmp0), tmp0, None)
''', device_str='cuda')
def call(args):
    arg0_1, = args
    assert_size_stride(arg0_1, (s33, ), (1, ))
    k.run(arg0_1, s33, stream=stream0)
