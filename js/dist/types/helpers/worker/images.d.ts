/** Those that can be moved to a worker, and must be closed. @param {any} source */
export declare const isFrame: (source: any) => boolean;
/** What stays with the page: a video, an image or a canvas. @param {any} source */
export declare const isElement: (source: any) => boolean;
/**
 * What the element shows now. A `VideoFrame` only refers to those pixels, where a bitmap copies them.
 * @param {any} element
 */
export declare function frameOf(element: any): Promise<ImageBitmap> | VideoFrame;
