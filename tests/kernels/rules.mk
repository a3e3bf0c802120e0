# The kernels at every tail size, natively under the sanitizers.

build/native/kernel-tails: build/native/tests/kernels/tails.o build/native/libkerasm.a
	@$(NATIVE_CC) $(SANITIZERS) $< $(NATIVE_LIBRARIES) -o $@

.PHONY: kernel-tails
kernel-tails: build/native/kernel-tails
	$<

CHECKS += kernel-tails
