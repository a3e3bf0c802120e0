export type SourceFile = import('./files.js').SourceFile;
export type Engine = import('../engine/engine.js').Engine;
/** The files of one load, by the handles that the core knows them by (src/formats/file.h). */
export declare class FileTable {
    #private;
    transfer: import("./transfer.js").Transfer;
    /** The sizes of all the files so far. */
    bytes: number;
    /** @param {import('./transfer.js').Transfer} transfer */
    constructor(transfer: import('./transfer.js').Transfer);
    /** @param {SourceFile} file */
    add(file: SourceFile): number;
    /**
     * Serves the core's callbacks during `load`.
     * @param {Engine} engine
     * @param {() => number} load
     */
    serve(engine: Engine, load: () => number): number;
    /** Fetches or inflates all that the last attempt had to wait for. */
    answerRequests(): Promise<void>;
}
