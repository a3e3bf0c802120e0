export type Engine = import('../engine/engine.js').Engine;
export type Host = import('./custom-objects.js').Host;
/** One pass of the core over a model. The objects that it constructs last no longer. */
export declare class Trace {
    #private;
    /** @param {Engine} engine @param {Host} host */
    constructor(engine: Engine, host: Host);
    /** The innermost running method, if it is this trace's. */
    get current(): {
        trace: Trace;
        frame: number;
        self: any;
    };
    /**
     * @param {string | object} callee A Python name, or what an earlier call gave.
     * @param {any[]} args
     * @param {object} [keywords]
     */
    call(callee: string | object, args: any[], keywords?: object): any;
    /** @param {object} part @param {string} name @param {...any} fallback */
    attribute(part: object, name: string, ...fallback: any[]): any;
    /**
     * A layer of a traced class, or undefined if `kind` neither is one nor names one. Its key in
     * `customObjects` is its name in the file's paths, whatever a minifier calls it.
     * @param {any} kind
     * @param {object} config
     */
    construct(kind: any, config: object): any;
    /** @param {{method: string, frame: number, subject: number, args: any[]}} request */
    serve({ method, frame, subject, args }: {
        method: string;
        frame: number;
        subject: number;
        args: any[];
    }): any;
}
/**
 * Answers one request of the core's.
 * @param {Engine} engine
 * @param {Host} host
 * @param {any} request
 */
export declare function serveTrace(engine: Engine, host: Host, request: any): any;
