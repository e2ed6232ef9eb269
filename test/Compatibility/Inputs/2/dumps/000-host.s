	.p2align	4                               # -- Begin function hello.main_kernel_main_kernel_run
	.type	hello.main_kernel_main_kernel_run,@function
hello.main_kernel_main_kernel_run:      # @hello.main_kernel_main_kernel_run
# %bb.0:
	pushq	%rbp
	movq	%rsp, %rbp
	pushq	%r15
	pushq	%r14
	pushq	%r13
	pushq	%r12
	pushq	%rbx
	andq	$-64, %rsp
	subq	$64, %rsp
	movq	%rdx, %rbx
	subq	%rsi, %rbx
	jle	.LBB1_3
# %bb.1:                                # %.lr.ph
	movq	%rdi, %r14
	leaq	hello.main_kernel_disc_ral_text_1(%rip), %r15
	leaq	hello.main_kernel_disc_ral_text_2(%rip), %r12
	movq	%rsp, %r13
	.p2align	4
.LBB1_2:                                # =>This Inner Loop Header: Depth=1
	movq	%r14, %rdi
	movq	%r15, %rsi
	movq	%r12, %rdx
	movq	%r13, %rcx
	callq	*64(%r14)
	decq	%rbx
	jne	.LBB1_2
.LBB1_3:                                # %._crit_edge
	leaq	-40(%rbp), %rsp
	popq	%rbx
	popq	%r12
	popq	%r13
	popq	%r14
	popq	%r15
	popq	%rbp
	retq
.Lfunc_end1:
	.size	hello.main_kernel_main_kernel_run, .Lfunc_end1-hello.main_kernel_main_kernel_run
                                        # -- End function
	.p2align	4                               # -- Begin function hello.main_kernel_main_kernel_plan
	.type	hello.main_kernel_main_kernel_plan,@function
hello.main_kernel_main_kernel_plan:     # @hello.main_kernel_main_kernel_plan
# %bb.0:
	movl	4(%rdi), %eax
	movq	$1, 8(%rsi)
	addq	$512, %rax                      # imm = 0x200
	movq	%rax, 16(%rsi)
	movq	$5, 24(%rsi)
	retq
.Lfunc_end2:
	.size	hello.main_kernel_main_kernel_plan, .Lfunc_end2-hello.main_kernel_main_kernel_plan
                                        # -- End function
