import { unzip } from '../support/zip.js';

export const membersOf = (file) => unzip(Buffer.from(file));
export const configOf = (file) => String(membersOf(file)['config.json']);
