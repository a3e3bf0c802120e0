import { KerasmError } from '../../engine/errors.js';
import { startWorker } from './start.js';
/** The page's end of one worker, which ends with the last model in it. */
export declare class Connection {
    #private;
    /** @param {import('./channel.js').Services} services */
    constructor(services: import('./channel.js').Services);
    /** @param {typeof startWorker} [start] */
    start(start?: typeof startWorker): Promise<void>;
    /**
     * An idle worker does not keep Node alive.
     * @param {string} service
     * @param {...unknown} args
     */
    call(service: string, ...args: unknown[]): Promise<any>;
    /**
     * Calls a service that makes a model, which `release` must let go.
     * @param {string} service
     * @param {...unknown} args
     */
    acquire(service: string, ...args: unknown[]): Promise<any>;
    /** Calls made before this one still finish. @param {number} id */
    release(id: number): Promise<void>;
    /**
     * Stops the worker, whatever it is doing. Its own threads end with it.
     * @param {KerasmError} reason What pending and later calls fail with.
     */
    end(reason: KerasmError): Promise<void>;
}
