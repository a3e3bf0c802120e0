import { loadModel } from 'kerasm';

/**
 * Loads a model, and tells which files the library chose to read, the main one first.
 * @param {string | File[]} source
 * @param {import('kerasm').LoadOptions} options
 * @param {(progress: {loaded: number, total: number}) => void} [report]
 */
export async function loadNotingFiles(source, options, report) {
  const filesRead =
    typeof source === 'string' ? [{ name: source.replace(/.*\//, ''), size: 0 }] : [];
  for (const file of typeof source === 'string' ? [] : source) {
    file.stream = () => {
      filesRead.push({ name: file.name, size: file.size });
      return File.prototype.stream.call(file);
    };
  }
  const loaded = await loadModel(source, {
    ...options,
    onProgress(progress) {
      if (typeof source === 'string') filesRead[0].size = progress.loaded;
      report?.(progress);
    },
  });
  return { loaded, filesRead };
}
