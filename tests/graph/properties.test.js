// Properties that hold on seeded random graphs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  consumers,
  findPath,
  mapSubgraph,
  nodesOf,
  producers,
  tensorsOf,
  walkBackward,
} from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { randomModel } from './random-graphs.js';
import { names, ownerOf, reload } from './support.js';

const SEEDS = Number(process.env.GRAPH_SEEDS ?? 60);
const [FUSE, REUSE_MEMORY] = [1, 2];

function property(title, check) {
  test(title, async () => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const made = await randomModel(seed);
      await Promise.resolve(made)
        .then(check)
        .catch((error) => {
          throw new Error(`seed ${seed}: ${error.message}`, { cause: error });
        });
      made.model.dispose();
    }
  });
}

const sameSet = (got, want) => {
  assert.equal(got.length, new Set(want).size);
  assert.ok(got.every((item) => [...want].includes(item)));
};

function naiveWalk(nodes, seeds, options) {
  const { within, where = () => true, stopAt = [], inclusive = true } = options;
  const found = new Set(seeds.filter((seed) => !within || within.includes(seed)));
  for (const node of found) {
    const passes =
      node.className !== 'StopGradient' && node.outputs.some((x) => x.dtype === 'float32');
    const read = options.onlyDifferentiable && !passes ? [] : node.inputs;
    for (const tensor of [...read, ...(options.controlInputs ? node.controlInputs : [])]) {
      const producer = nodes.find((other) => other.outputs.includes(tensor));
      if (!stopAt.includes(tensor) && where(producer) && (!within || within.includes(producer)))
        found.add(producer);
    }
  }
  return [...found].filter((node) => inclusive || !seeds.includes(node));
}

property('the backward walk equals a naive one, with any options', ({ model, random }) => {
  const nodes = nodesOf(model);
  for (let turn = 0; turn < 10; turn++) {
    const seeds = [random.pick(nodes), nodes.at(-1)];
    const refused = random.some(nodes, 0.2);
    const options = {
      inclusive: random() < 0.5,
      within: random() < 0.3 ? random.some(nodes, 0.8) : undefined,
      where: random() < 0.3 ? (node) => !refused.includes(node) : undefined,
      stopAt: random.some(tensorsOf(model), 0.1),
      controlInputs: random() < 0.5,
      onlyDifferentiable: random() < 0.5,
    };
    const given = [seeds[0].outputs[0], seeds[1]];
    sameSet(walkBackward(given, options), naiveWalk(nodes, seeds, options));
  }
});

property('producers, consumers, paths and subgraphs agree with the nodes', ({ model, random }) => {
  const [nodes, tensors] = [nodesOf(model), tensorsOf(model)];
  const reads = (node) => [...node.inputs, ...node.controlInputs];
  for (const tensor of tensors) {
    assert.deepEqual(
      producers(tensor),
      nodes.filter((node) => node.outputs.includes(tensor)),
    );
    sameSet(
      consumers(tensor),
      nodes.filter((node) => node.inputs.includes(tensor)),
    );
    const to = random.pick(tensors);
    const behind = naiveWalk(nodes, producers(to), { controlInputs: true });
    const path = findPath(tensor, to)?.tensors;
    assert.equal(!!path, tensor === to || behind.flatMap(reads).includes(tensor));
    if (!path) continue;
    assert.ok(path[0] === tensor && path.at(-1) === to);
    assert.ok(path.slice(1).every((next, at) => reads(producers(next)[0]).includes(path[at])));
  }
  const sources = random.some(tensors, 0.2);
  const mapped = mapSubgraph(model.outputs, { sources });
  const ready = [...sources, ...mapped.inputs];
  for (const node of mapped.nodes) {
    assert.ok(reads(node).every((tensor) => ready.includes(tensor)));
    ready.push(...node.outputs);
  }
  assert.ok(producers(model.outputs).every((node) => node.outputs.some((x) => ready.includes(x))));
});

property('configs round-trip', async ({ model, x }) => {
  const copy = await reload(model);
  assert.deepEqual(copy.toJSON(), model.toJSON());
  assert.deepEqual(names(copy.layers), names(model.layers));
  assertClose(copy.predict(x), model.predict(x), 1e-6);
  copy.dispose();
});

property('a model cut in two and joined again gives the same', async ({ model, x, random }) => {
  const middle = [...new Set([random.pick(tensorsOf(model)), ...model.inputs])];
  const front = model.subModel({ outputs: middle });
  const back = model.subModel({ inputs: middle, outputs: model.outputs });
  const copy = await reload(back);
  for (const half of [back, copy])
    assertClose(half.predict(front.predict(x)), model.predict(x), 1e-5);
  for (const part of [front, back, copy]) part.dispose();
});

property('fused equals unfused', ({ model, x }) => {
  const plain = model.subModel({ outputs: model.outputs });
  const owner = ownerOf(plain);
  owner.engine.call(
    'km_session_disable_passes',
    owner.call('km_model_session'),
    FUSE | REUSE_MEMORY,
  );
  assertClose(model.predict(x), plain.predict(x), 1e-5);
  plain.dispose();
});

property('no two live buffers overlap', ({ model, x }) => {
  assert.equal(
    ownerOf(model).call(
      'km_model_overlaps',
      x.map(({ shape }) => shape),
    ),
    0,
  );
});
