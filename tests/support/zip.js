// Just enough of zip to take the fixtures apart, and to make archives with chosen faults.
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';

/** The members of an archive, by name. */
export function unzip(bytes) {
  const members = {};
  let at = bytes.readUInt32LE(bytes.lastIndexOf('PK\x05\x06') + 16);
  while (bytes.toString('latin1', at, at + 4) === 'PK\x01\x02') {
    const [name, extra, comment] = [28, 30, 32].map((field) => bytes.readUInt16LE(at + field));
    const header = bytes.readUInt32LE(at + 42);
    const start = header + 30 + bytes.readUInt16LE(header + 26) + bytes.readUInt16LE(header + 28);
    const data = bytes.subarray(start, start + bytes.readUInt32LE(at + 20));
    const isDeflated = bytes.readUInt16LE(at + 10) === 8;
    members[bytes.toString('utf8', at + 46, at + 46 + name)] = isDeflated
      ? inflateRawSync(data)
      : data;
    at += 46 + name + extra + comment;
  }
  return members;
}

/** Little-endian fields, each given as [bytes, value]. */
function record(tag, ...fields) {
  const parts = fields.map(([size, value]) =>
    Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, size),
  );
  return Buffer.concat([Buffer.from(tag, 'latin1'), ...parts]);
}

/**
 * An archive of `members`, by name. `zip64` puts every size and offset in the 64-bit records, and
 * `claims` overrides what the directory says of a member: its size, crc, method or flags.
 */
export function zip(members, { deflate = false, zip64 = false, claims = {} } = {}) {
  const [body, directory] = [[], []];
  const narrow = (value) => [4, zip64 ? 0xffffffff : value];
  let offset = 0;
  for (const [path, content] of Object.entries(members)) {
    const [name, plain] = [Buffer.from(path), Buffer.from(content)];
    const data = deflate ? deflateRawSync(plain) : plain;
    const truth = { size: plain.length, crc: crc32(plain), method: deflate ? 8 : 0, flags: 0 };
    const { size, crc, method, flags } = { ...truth, ...claims[path] };
    const wide = zip64 ? record('\x01\0\x18\0', [8, size], [8, data.length], [8, offset]) : '';
    const kind = [
      [2, 45],
      [2, flags],
      [2, method],
      [4, 0],
      [4, crc],
    ];
    const common = [...kind, narrow(data.length), narrow(size), [2, name.length]];
    const entry = [[2, 45], ...common, [2, wide.length], [2, 0], [8, 0], narrow(offset)];
    directory.push(record('PK\x01\x02', ...entry), name, Buffer.from(wide));
    body.push(record('PK\x03\x04', ...common, [2, 0]), name, data);
    offset += 30 + name.length + data.length;
  }
  const listing = Buffer.concat(directory);
  const count = Object.keys(members).length;
  const totals = [count, count, listing.length, offset].map((value) => [8, value]);
  const end64 = [
    record('PK\x06\x06', [8, 44], [2, 45], [2, 45], [8, 0], ...totals),
    record('PK\x06\x07', [4, 0], [8, offset + listing.length], [4, 1]),
  ];
  const end = [[4, 0], [2, count], [2, count], narrow(listing.length), narrow(offset), [2, 0]];
  return Buffer.concat([...body, listing, ...(zip64 ? end64 : []), record('PK\x05\x06', ...end)]);
}
