/** Strings and comments, in which nothing counts; a continued line; brackets; a line's end. */
export declare const LANDMARK: RegExp;
export type Span = {
    text: string;
    line: number;
};
/** @typedef {{text: string, line: number}} Span Whole lines, and the number of the first. */
/** Drops what Python ignores, and leaves one kind of line end. @param {string} text */
export declare const normalize: (text: string) => string;
/** @param {string} text */
export declare const indentOf: (text: string) => string;
/** @param {string} text */
export declare const countLineEnds: (text: string) => number;
/**
 * The outermost statements of a span, each with its decorators and clauses.
 * @param {Span} span
 */
export declare function statementSpans({ text, line }: Span): Span[];
/**
 * Splits a `def` or `class` after its header.
 * @param {Span} span
 */
export declare function splitDefinition({ text, line }: Span): {
    keyword: string;
    name: string;
    line: number;
    header: string;
    body: {
        text: string;
        line: number;
    };
} | undefined;
