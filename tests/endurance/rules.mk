# Measurements behind docs/limits.md. `make large` needs 3 GB of memory.

.PHONY: limits scaling large allocations
limits scaling large: | js/dist/index.js $(NODE_TOOLS)
	node tests/endurance/measure.js $@

allocations: | js/dist/index.js
	EVERY_CASE=1 node --test --test-reporter=dot tests/endurance/allocations.test.js
