import { KerasmError } from '../../engine/errors.js';
export type Port = {
    postMessage(message: unknown, transfer?: any): void;
};
export type Services = Record<string, (...args: any[]) => unknown>;
/** @typedef {{postMessage(message: unknown, transfer?: any): void}} Port */
/** @typedef {Record<string, (...args: any[]) => unknown>} Services */
/** A result whose typed arrays move to the other side, rather than being copied. */
export declare class Moved {
    value: unknown;
    /** @param {unknown} value */
    constructor(value: unknown);
    buffers(): any[];
}
export declare class Channel {
    #private;
    /**
     * @param {Port} port
     * @param {Services} services What the other side may call.
     */
    constructor(port: Port, services: Services);
    get isIdle(): boolean;
    /**
     * @param {string} service
     * @param {...unknown} args
     * @returns {Promise<any>}
     */
    call(service: string, ...args: unknown[]): Promise<any>;
    /** @param {any} message */
    receive(message: any): undefined;
    /** Fails every call, pending or to come. @param {KerasmError} error */
    close(error: KerasmError): void;
}
