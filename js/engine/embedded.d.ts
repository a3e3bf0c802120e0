// What package.json's "#embedded/*" imports give. tools/finish.mjs writes them, and says why.
declare const text: string | undefined;
export default text;
