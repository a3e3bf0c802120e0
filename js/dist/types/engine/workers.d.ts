export type PoolWorker = {
    post: (job: object) => void;
    /**
     * Whether its next report comes, and in time.
     */
    reports: () => Promise<boolean>;
    end: () => unknown;
};
/** All the workers of one pool, with those that are still starting. */
export declare class Workers {
    #private;
    isClosed: boolean;
    /** A worker that waits for a job, or nothing if none can start. */
    start(): Promise<PoolWorker | undefined>;
    /** @param {Iterable<PoolWorker>} workers */
    end(workers: Iterable<PoolWorker>): void;
    close(): void;
}
