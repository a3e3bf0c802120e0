/**
 * @param {string} name
 * @param {any[]} listed
 * @param {{shape: number[], trainable: number}[]} weights
 * @param {boolean} isGraph
 */
export declare function summarize(name: string, listed: any[], weights: {
    shape: number[];
    trainable: number;
}[], isGraph: boolean): string;
