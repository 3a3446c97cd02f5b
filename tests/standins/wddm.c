/* Stands in for dxgi, dxcore, pdh and gdi32 on a laptop with a Radeon 780M and an Arc A770M.
   DXGI and PDH are as mingw's headers declare them. It has none for DXCore or D3DKMT. */

#define CONST_VTABLE
#include <windows.h>
#include <initguid.h>
#include <dxgi.h>
#include <pdh.h>
#include <pdhmsg.h>
#include <stdbool.h>

#define GIB (1ULL << 30)
#define COUNT(array) (sizeof(array) / sizeof *(array))

DEFINE_GUID(CORE_FACTORY, 0x78ee5945, 0xc36e, 0x4b13, 0xa6, 0x69, 0, 0x5d, 0xd1, 0x1c, 0x0f, 0x06);
DEFINE_GUID(CORE_ADAPTER, 0xf0db4c7f, 0xfe5a, 0x42a2, 0xbd, 0x62, 0xf2, 0xa6, 0xcf, 0x6f, 0xc8, 0x3e);

/* The tests read and set these. */
int arc_is_idle, has_no_counters, temperatures_asked, objects_held;

static const DXGI_ADAPTER_DESC1 ADAPTERS[] = {
    {L"AMD Radeon(TM) 780M", 0x1002, 0x15bf, 0, 0, 4 * GIB, 0, 14 * GIB, {0xa1b2, 0}, 0},
    {L"Intel(R) Arc(TM) A770M", 0x8086, 0x5690, 0, 0, 16 * GIB, 0, 14 * GIB, {0xf000c3d4, 1}, 0},
    {L"AMD Radeon(TM) 780M", 0x1002, 0x15bf, 0, 0, 4 * GIB, 0, 14 * GIB, {0xeeee, 0}, 0},
    {L"Basic Render Driver", 0x1414, 0x8c, 0, 0, 0, 0, 14 * GIB, {0xffff, 0},
     DXGI_ADAPTER_FLAG_SOFTWARE},
};

typedef struct {
    const void *methods;
    UINT index;
} Object;

static HRESULT make(const void *methods, UINT index, void **made) {
    Object *object = *made = malloc(sizeof(Object));
    *object = (Object){methods, index};
    objects_held++;
    return S_OK;
}

static ULONG WINAPI release(void *object) {
    free(object);
    objects_held--;
    return 0;
}

static HRESULT WINAPI describe(IDXGIAdapter1 *self, DXGI_ADAPTER_DESC1 *about) {
    *about = ADAPTERS[((Object *)self)->index];
    return S_OK;
}

static HRESULT WINAPI enumerate(IDXGIFactory1 *self, UINT index, IDXGIAdapter1 **made) {
    static const IDXGIAdapter1Vtbl methods = {.Release = (void *)release, .GetDesc1 = describe};
    return index < COUNT(ADAPTERS) ? make(&methods, index, (void **)made) : DXGI_ERROR_NOT_FOUND;
}

HRESULT WINAPI CreateDXGIFactory1(REFIID kind, void **made) {
    static const IDXGIFactory1Vtbl methods = {.Release = (void *)release,
                                              .EnumAdapters1 = enumerate};
    return IsEqualIID(kind, &IID_IDXGIFactory1) ? make(&methods, 0, made) : E_NOINTERFACE;
}

static HRESULT WINAPI get_property(Object *self, UINT property, size_t size, bool *integrated) {
    if (property != 12 || size != 1) return E_INVALIDARG;
    *integrated = self->index == 0;
    return S_OK;
}

static HRESULT WINAPI adapter_by_luid(Object *self, const LUID *luid, REFIID kind, void **made) {
    static const void *methods[] = {[2] = release, [6] = get_property};
    for (UINT index = 0; index < 2 && IsEqualIID(kind, &CORE_ADAPTER); index++)
        if (!memcmp(luid, &ADAPTERS[index].AdapterLuid, sizeof *luid))
            return make(methods, index, made);
    return E_INVALIDARG;
}

HRESULT WINAPI DXCoreCreateAdapterFactory(REFIID kind, void **made) {
    static const void *methods[] = {[2] = release, [4] = adapter_by_luid};
    return IsEqualIID(kind, &CORE_FACTORY) ? make(methods, 0, made) : E_NOINTERFACE;
}

#define RADEON L"luid_0x00000000_0x0000A1B2_phys_0"
#define ARC L"luid_0x00000001_0xF000C3D4_phys_0"

static const WCHAR *const PATHS[] = {
    L"\\GPU Engine(*)\\Utilization Percentage",    L"\\GPU Adapter Memory(*)\\Dedicated Usage",
    L"\\GPU Adapter Memory(*)\\Shared Usage",      L"\\GPU Process Memory(*)\\Dedicated Usage",
    L"\\GPU Process Memory(*)\\Shared Usage",
};

static const struct {
    int path;
    const WCHAR *name;
    double value;
    DWORD status;
} INSTANCES[] = {
    {0, L"pid_700_" RADEON L"_eng_0_engtype_3D", 6},
    {0, L"pid_700_" ARC L"_eng_0_engtype_3D", 20},
    {0, L"pid_800_" ARC L"_eng_1_engtype_Compute_0", 60},
    {0, L"pid_900_" ARC L"_eng_1_engtype_Compute_0", 31, PDH_CSTATUS_NEW_DATA},
    {0, L"pid_901_" ARC L"_eng_1_engtype_Compute_0", 1e9, PDH_CSTATUS_INVALID_DATA},
    {1, RADEON, GIB},
    {1, ARC, 5 * GIB},
    {2, RADEON, 2 * GIB},
    {2, ARC, GIB},
    {3, L"pid_700_" RADEON, GIB / 4},
    {3, L"pid_700_" ARC, 0},
    {3, L"pid_800_" ARC, 3 * GIB},
    {4, L"pid_700_" RADEON, GIB / 4},
    {4, L"pid_800_" ARC, GIB},
};

static int collections;

PDH_STATUS WINAPI PdhOpenQueryW(LPCWSTR source, DWORD_PTR data, PDH_HQUERY *query) {
    collections = 0;
    *query = &collections;
    return ERROR_SUCCESS;
}

PDH_STATUS WINAPI PdhAddEnglishCounterW(PDH_HQUERY query, LPCWSTR path, DWORD_PTR data,
                                        PDH_HCOUNTER *counter) {
    for (int at = 0; at < COUNT(PATHS) && query == &collections && !has_no_counters; at++)
        if (!wcscmp(path, PATHS[at])) {
            *counter = (void *)&PATHS[at];
            return ERROR_SUCCESS;
        }
    return PDH_CSTATUS_NO_OBJECT;
}

PDH_STATUS WINAPI PdhCollectQueryData(PDH_HQUERY query) {
    collections++;
    return has_no_counters ? PDH_NO_DATA : ERROR_SUCCESS;
}

PDH_STATUS WINAPI PdhGetFormattedCounterArrayW(PDH_HCOUNTER counter, DWORD format, DWORD *size,
                                               DWORD *count, PDH_FMT_COUNTERVALUE_ITEM_W *items) {
    if (!counter) return PDH_INVALID_HANDLE;
    if (!(format & PDH_FMT_DOUBLE)) return PDH_INVALID_ARGUMENT;
    int path = (const WCHAR *const *)counter - PATHS;
    if (path == 0 && collections < 2) return PDH_INVALID_DATA; /* a rate needs two */
    DWORD room = *size;
    *size = COUNT(INSTANCES) * sizeof *items;
    if (room < *size) return PDH_MORE_DATA;
    *count = 0;
    for (int at = 0; at < COUNT(INSTANCES); at++)
        if (INSTANCES[at].path == path) {
            bool is_idle = arc_is_idle && path == 0 && wcsstr(INSTANCES[at].name, ARC);
            items[*count].szName = (WCHAR *)INSTANCES[at].name;
            items[*count].FmtValue.CStatus = INSTANCES[at].status;
            items[(*count)++].FmtValue.doubleValue = is_idle ? 0 : INSTANCES[at].value;
        }
    return ERROR_SUCCESS;
}

typedef struct {
    LUID luid;
    UINT handle;
} Opening;

typedef struct {
    UINT handle, type;
    void *data;
    UINT size;
} Question;

typedef struct {
    UINT32 physical_adapter;
    ULONGLONG frequency, most, overclocked, memory_traffic, bus_traffic;
    ULONG fan, power, temperature;
    UCHAR override;
} PerformanceData;

LONG WINAPI D3DKMTOpenAdapterFromLuid(Opening *opening) {
    opening->handle = opening->luid.HighPart ? 2 : 1;
    objects_held++;
    return 0;
}

LONG WINAPI D3DKMTQueryAdapterInfo(Question *question) {
    if (question->type != 62 || question->size != sizeof(PerformanceData)) return 0xC000000D;
    bool is_arc = question->handle == 2;
    temperatures_asked += is_arc;
    *(PerformanceData *)question->data = (PerformanceData){.power = 820, .temperature = is_arc * 675};
    return 0;
}

LONG WINAPI D3DKMTCloseAdapter(UINT *handle) {
    objects_held--;
    return 0;
}
