/**
 * Calls `use` with the arguments of `predict` as a flat list of inputs, and the run's flags.
 * @template T
 * @param {any} x
 * @param {import('./model.js').PredictOptions | undefined} options
 * @param {{inputTree: any, names: string[], specs: {optional: boolean}[]}} about
 * @param {(inputs: any[], flags: number) => T} use
 */
export declare function withInputs<T>(x: any, options: import('./model.js').PredictOptions | undefined, { inputTree, names, specs }: {
    inputTree: any;
    names: string[];
    specs: {
        optional: boolean;
    }[];
}, use: (inputs: any[], flags: number) => T): T;
