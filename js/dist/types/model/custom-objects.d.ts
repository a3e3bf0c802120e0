export type Engine = import('../engine/engine.js').Engine;
export type CustomObjects = Record<string, import('./custom-layers.js').CustomObject | import('./tracer.js').TracedClass>;
export type Host = {
    objects: Map<string, any>;
    /**
     * What was worked out for each layer.
     */
    memos: Map<string, any>;
    /**
     * How many calls into these models are running.
     */
    depth: number;
    /**
     * Changes that wait for those to end.
     */
    postponed: (() => void)[];
    onProblem: ((status: number, message: string, cause: unknown) => void) | undefined;
};
/** @typedef {import('../engine/engine.js').Engine} Engine */
/** @typedef {Record<string, import('./custom-layers.js').CustomObject | import('./tracer.js').TracedClass>} CustomObjects */
/**
 * The caller's code for one model and its sub-models.
 * @typedef {object} Host
 * @property {Map<string, any>} objects
 * @property {Map<string, any>} memos What was worked out for each layer.
 * @property {number} depth How many calls into these models are running.
 * @property {(() => void)[]} postponed Changes that wait for those to end.
 * @property {((status: number, message: string, cause: unknown) => void) | undefined} onProblem
 */
/** In `customObjects`, a listener that makes loading go on past each layer that cannot run. */
export declare const ON_PROBLEM: unique symbol;
/** Fetches the code that runs custom layers, which most pages never need. Await it before registering. */
export declare function prepareCustomObjects(): Promise<void>;
/** A class with `call` computes on typed arrays, whatever else it has. @param {any} object */
export declare const isTraced: (object: any) => any;
/** @param {string} key @param {any} object */
export declare function checkCustomObject(key: string, object: any): void;
/**
 * @param {Engine} engine
 * @param {CustomObjects} [customObjects]
 * @param {boolean} [evenIfEmpty]
 * @returns {number} The id by which the core asks for them; 0 for none.
 */
export declare function registerCustomObjects(engine: Engine, customObjects?: CustomObjects, evenIfEmpty?: boolean): number;
/**
 * Hands the host to a model. From then on only models hold it, since its code may hold them.
 * @param {number} id
 */
export declare function adoptHost(id: number): Host | undefined;
/** @param {number} id */
export declare function releaseCustomObjects(id: number): void;
