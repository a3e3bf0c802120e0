export type KeptFile = import('./store.js').KeptFile;
/** As the network gave it. @param {KeptFile} file */
export declare const responseOf: ({ url, finalUrl, body }: KeptFile) => Response;
export declare class Visit {
    #private;
    /** Whether any file came from the network. */
    hasDownloaded: boolean;
    /** Whether a server answered that it cannot serve just now. */
    foundServerDown: boolean;
    /** @param {Map<string, KeptFile>} kept By URL. */
    constructor(kept: Map<string, KeptFile>);
    /**
     * @param {URL} url
     * @param {RequestInit} init
     */
    fetch({ href: url }: URL, init: RequestInit): Promise<Response>;
    /** All that the load read, or nothing if there was no room to copy one. */
    files(): Promise<import("./store.js").KeptFile[] | undefined>;
}
