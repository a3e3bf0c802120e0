/**
 * @param {string} name
 * @param {any[]} listed
 * @param {{shape: number[], trainable: number}[]} weights
 */
export declare function summarize(name: string, listed: any[], weights: {
    shape: number[];
    trainable: number;
}[]): string;
