// What package.json's "#thread-source" import gives. tools/bundle.mjs writes it from thread.js.
declare const text: string;
export default text;
