export type MissingClass = {
    /**
     * The message that it goes with; empty for the model's own class.
     */
    problem: string;
    className: string;
    isModel: boolean;
    config: Record<string, any>;
    /**
     * Whether the weights' names start with Python's attributes.
     */
    hasPaths: boolean;
    /**
     * Whether they start with its wrapper's attribute, before its own.
     */
    isWrapped: boolean;
    weights: {
        name: string;
        shape: number[];
    }[];
};
/** @param {MissingClass} missing */
export declare function stubFor({ className, isModel, config, hasPaths, isWrapped, weights }: MissingClass): string;
