/** The names of `km_interpolation`, in its order. */
export declare const INTERPOLATIONS: string[];
