/** @param {string} name */
export declare const snakeCase: (name: string) => string;
/** @param {Record<string, any>} options */
export declare const withSnakeKeys: (options: Record<string, any>) => {
    [k: string]: any;
};
/** @param {any} value */
export declare const isOptions: (value: any) => boolean;
/**
 * Parts a call's inputs from its keywords. Attention takes its tensors one by one or as a list, and
 * they are saved in the one form that Keras accepts for the class.
 * @param {string | undefined} className
 * @param {any[]} given
 * @returns {[any[], Record<string, any> | undefined]}
 */
export declare function callArguments(className: string | undefined, [first, ...rest]: any[]): [any[], Record<string, any> | undefined];
/** @param {any} value @param {string} dtype */
export declare const tensorConfig: (value: any, dtype: string) => {
    class_name: string;
    config: {
        value: any;
        dtype: string;
    };
};
/**
 * A value as JSON, with arrays of data as Keras's constants.
 * @param {any} value
 * @param {(part: object) => any} convertPart For a tensor or a layer.
 * @returns {any}
 */
export declare function toConfig(value: any, convertPart: (part: object) => any): any;
