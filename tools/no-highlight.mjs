// Stands in for @lezer/highlight, with which the Python grammar would set up colours as it loads.

const tag = () => tag;
export const tags = new Proxy({}, { get: () => tag });
export const styleTags = () => () => null;
