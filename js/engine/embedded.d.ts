// What package.json's "#embedded/*" imports give. tools/finish.mjs writes them, and says why.
// The worker's script is text, and the module a function that gives its Response.
declare const asset: (string & (() => Response)) | undefined;
export default asset;
