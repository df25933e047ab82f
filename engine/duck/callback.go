package duck

/*
#include <stdlib.h>

void flowdCallKernel(void *info, void *input, void *output);
void flowdBindTable(void *info);
void flowdInitTable(void *info);
void flowdInitThread(void *info);
void flowdScanTable(void *info, void *output);
void flowdRelease(void *handle);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"flowd/engine/types"
)

// tableFunction reads the GoTable whose number it is given.
const tableFunction = "go_table"

// A cell in C memory holds each handle that DuckDB keeps, since a handle is no pointer.
func lend(handle cgo.Handle) unsafe.Pointer {
	cell := C.malloc(C.size_t(unsafe.Sizeof(handle)))
	*(*cgo.Handle)(cell) = handle
	return cell
}

func borrowed[T any](cell unsafe.Pointer) T { return (*cgo.Handle)(cell).Value().(T) }

//export flowdRelease
func flowdRelease(cell unsafe.Pointer) {
	handle := *(*cgo.Handle)(cell)
	if cursor, ok := handle.Value().(*tableCursor); ok {
		cursor.close()
	}
	handle.Delete()
	api.Free(cell)
}

// guard runs a callback. A panic there would end the process, so it fails the query instead.
func (in *instance) guard(report func(message string), callback func(*execution) error) {
	run := in.current
	var err error
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("internal error in flowd: %v", recovered)
		}
		if err != nil {
			run.record(err)
			report("a Go callback failed")
		}
	}()
	err = callback(run)
}

func (in *instance) registerKernel(k *kernel) error {
	if in.registered[k.function] {
		return nil
	}
	function := api.CreateScalarFunction()
	defer api.DestroyScalarFunction(&function)
	number, anything, result := logicalType(types.Of(types.Int)), api.CreateLogicalType(api.TypeAny), logicalType(k.result)
	defer destroyTypes(number, anything, result)
	api.ScalarFunctionSetName(function, k.function)
	api.ScalarFunctionAddParameter(function, number)
	api.ScalarFunctionSetVarargs(function, anything)
	api.ScalarFunctionSetReturnType(function, result)
	api.ScalarFunctionSetSpecialHandling(function) // kernels see NULLs
	if k.volatile {
		api.ScalarFunctionSetVolatile(function)
	}
	api.ScalarFunctionSetExtraInfo(function, lend(cgo.NewHandle(in)), C.flowdRelease)
	api.ScalarFunctionSetFunction(function, C.flowdCallKernel)
	if api.RegisterScalarFunction(in.conn, function) != api.StateSuccess {
		return fmt.Errorf("DuckDB refuses a function that returns %s", k.result)
	}
	in.registered[k.function] = true
	return nil
}

//export flowdCallKernel
func flowdCallKernel(infoPointer, input, output unsafe.Pointer) {
	info := api.FunctionInfo{Ptr: infoPointer}
	in := borrowed[*instance](api.ScalarFunctionGetExtraInfo(info))
	in.guard(func(message string) { api.ScalarFunctionSetError(info, message) }, func(run *execution) error {
		chunk := api.DataChunk{Ptr: input}
		rows := int(api.DataChunkGetSize(chunk))
		if rows == 0 {
			return nil
		}
		number := cells[int32](api.DataChunkGetVector(chunk, 0), 1)[0]
		return run.kernels[number].call(chunk, rows, api.Vector{Ptr: output})
	})
}

func (in *instance) registerTable() error {
	function := api.CreateTableFunction()
	defer api.DestroyTableFunction(&function)
	number := logicalType(types.Of(types.Int))
	defer destroyTypes(number)
	api.TableFunctionSetName(function, tableFunction)
	api.TableFunctionAddParameter(function, number)
	api.TableFunctionSupportsProjectionPushdown(function, true)
	api.TableFunctionSetExtraInfo(function, lend(cgo.NewHandle(in)), C.flowdRelease)
	api.TableFunctionSetBind(function, C.flowdBindTable)
	api.TableFunctionSetInit(function, C.flowdInitTable)
	api.TableFunctionSetLocalInit(function, C.flowdInitThread)
	api.TableFunctionSetFunction(function, C.flowdScanTable)
	if api.RegisterTableFunction(in.conn, function) != api.StateSuccess {
		return errors.New("DuckDB refuses the table function")
	}
	return nil
}

//export flowdBindTable
func flowdBindTable(infoPointer unsafe.Pointer) {
	info := api.BindInfo{Ptr: infoPointer}
	in := borrowed[*instance](api.BindGetExtraInfo(info))
	in.guard(func(message string) { api.BindSetError(info, message) }, func(run *execution) error {
		number := api.BindGetParameter(info, 0)
		defer api.DestroyValue(&number)
		table := run.tables[api.GetInt32(number)]
		for _, field := range table.declared() {
			t := logicalType(field.Type)
			api.BindAddResultColumn(info, field.Name, t)
			destroyTypes(t)
		}
		api.BindSetCardinality(info, api.IdxT(table.EstimatedRows), false)
		api.BindSetBindData(info, lend(cgo.NewHandle(table)), C.flowdRelease)
		return nil
	})
}

//export flowdInitTable
func flowdInitTable(infoPointer unsafe.Pointer) {
	info := api.InitInfo{Ptr: infoPointer}
	in := borrowed[*instance](api.InitGetExtraInfo(info))
	in.guard(func(message string) { api.InitSetError(info, message) }, func(*execution) error {
		scan := &tableScan{table: borrowed[*GoTable](api.InitGetBindData(info))}
		for i := range api.InitGetColumnCount(info) {
			scan.want(int(i), int(api.InitGetColumnIndex(info, i)))
		}
		api.InitSetMaxThreads(info, api.IdxT(scan.table.threads()))
		api.InitSetInitData(info, lend(cgo.NewHandle(scan)), C.flowdRelease)
		return nil
	})
}

//export flowdInitThread
func flowdInitThread(infoPointer unsafe.Pointer) {
	api.InitSetInitData(api.InitInfo{Ptr: infoPointer}, lend(cgo.NewHandle(&tableCursor{})), C.flowdRelease)
}

//export flowdScanTable
func flowdScanTable(infoPointer, output unsafe.Pointer) {
	info := api.FunctionInfo{Ptr: infoPointer}
	in := borrowed[*instance](api.FunctionGetExtraInfo(info))
	in.guard(func(message string) { api.FunctionSetError(info, message) }, func(*execution) error {
		cursor := borrowed[*tableCursor](api.FunctionGetLocalInitData(info))
		return cursor.fill(borrowed[*tableScan](api.FunctionGetInitData(info)), api.DataChunk{Ptr: output})
	})
}
