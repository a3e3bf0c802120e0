export type AnyWorker = import('./channel.js').Port & {
    terminate(): unknown;
    ref?(): void;
    unref?(): void;
};
export type Listeners = {
    onMessage(message: unknown): void;
    onFailure(reason: string): void;
};
/**
 * @param {Listeners} listeners
 * @param {AbortSignal} signal Ends a worker that is still starting.
 * @returns {Promise<AnyWorker>}
 */
export declare function startWorker(listeners: Listeners, signal: AbortSignal): Promise<AnyWorker>;
