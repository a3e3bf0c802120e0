export type KeptFile = {
    /**
     * As it was asked for.
     */
    url: string;
    /**
     * After any redirects.
     */
    finalUrl: string;
    /**
     * Those that tell its version.
     */
    headers: Record<string, string>;
    body: Blob;
};
/**
 * @param {URL[]} urls Those that the caller named.
 * @returns {Promise<KeptFile[]>}
 */
export declare function readFiles(urls: URL[]): Promise<KeptFile[]>;
/**
 * @param {URL[]} urls
 * @param {KeptFile[]} files
 */
export declare function writeFiles(urls: URL[], files: KeptFile[]): Promise<void>;
