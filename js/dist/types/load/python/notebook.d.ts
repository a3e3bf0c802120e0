/** @param {string} source */
export declare function pythonOfCell(source: string): string;
/**
 * @param {any[]} cells
 * @returns {import('./lines.js').Span[]}
 */
export declare const codeCells: (cells: any[]) => import('./lines.js').Span[];
